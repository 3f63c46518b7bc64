#ifndef TERRANE_SERVER_TRANSPORT_GRPC_EVENT_LOOP_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_EVENT_LOOP_H_

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "grpcpp/alarm.h"
#include "grpcpp/completion_queue.h"
#include "server/base/mutex.h"
#include "server/transport/calls/loop_scheduler.h"

namespace terrane {

// A completion queue and the one thread that polls it. All of a call's events
// run on its loop's thread, so calls need no locks.
class EventLoop {
 public:
  // Every tag on the queue points to an Event.
  using Event = std::function<void(bool ok)>;

  explicit EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue);

  grpc::ServerCompletionQueue* queue() { return queue_.get(); }
  // For the loop's thread only.
  LoopScheduler& scheduler() { return scheduler_; }

  // Runs `task` on the loop's thread, unless the loop has stopped. Thread-safe.
  void Post(absl::AnyInvocable<void()> task);

  // The loop runs until its reference count is zero. A call holds a reference
  // while it may start operations on the queue. For the loop's thread only.
  void AddReference() { ++reference_count_; }
  void ReleaseReference();

  // Waits until every call has released its reference, and joins the thread.
  void Stop();

 private:
  void Run();
  // Handles the events that are ready, without blocking. Returns false once the
  // queue has shut down.
  bool PollEvents();
  void RunPostedTasks();

  LoopScheduler scheduler_{{}};
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  int reference_count_ = 1;  // Stop() releases the initial reference.
  Event on_posted_ = [this](bool) { RunPostedTasks(); };
  // Two locks, so that the woken loop does not block on `mutex_` while Post()
  // is still setting the alarm.
  Mutex alarm_mutex_;
  // Set when `posted_` becomes non-empty.
  grpc::Alarm alarm_ ABSL_GUARDED_BY(alarm_mutex_);
  bool stopped_ ABSL_GUARDED_BY(alarm_mutex_) = false;
  Mutex mutex_ ABSL_ACQUIRED_AFTER(alarm_mutex_);
  std::vector<absl::AnyInvocable<void()>> posted_ ABSL_GUARDED_BY(mutex_);
  std::thread thread_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_EVENT_LOOP_H_
