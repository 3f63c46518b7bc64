#ifndef TERRANE_SERVER_SERVICE_WORLDS_STORE_WRITER_H_
#define TERRANE_SERVER_SERVICE_WORLDS_STORE_WRITER_H_

#include <optional>
#include <set>
#include <string>
#include <thread>

#include "server/base/mutex.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/saved_world_registry.h"

namespace terrane {

// The thread that updates open worlds, and that writes everything to the store
// except heavy edits. It divides its time fairly among accounts. Thread-safe.
// The destructor waits for the running job and discards the queued ones.
class StoreWriter {
 public:
  explicit StoreWriter(SavedWorldRegistry& worlds);

  // Like Scheduler::Defer() and ThreadPool::Submit(), but jobs run serially on
  // the writer thread.
  StreamOr Defer(CallContextPtr call, Scheduler::Task task);
  void Submit(ThreadPool::Job job);

  // Queues a synchronization of the open world `name` with other replicas'
  // commits, or of all open worlds if `name` is empty.
  void ScheduleSync(const std::string& name);

  // Reclaims the space of deleted worlds and expired idempotency records, in
  // small transactions between other jobs. It also runs every hour.
  void CollectGarbage();

 private:
  void SynchronizePending();
  void ContinueGarbagePass();

  SavedWorldRegistry& worlds_;
  Mutex mutex_;
  std::set<std::string> pending_names_ ABSL_GUARDED_BY(mutex_);
  bool garbage_pass_requested_ ABSL_GUARDED_BY(mutex_) = false;
  bool collecting_garbage_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<store::GarbageCursor> garbage_cursor_;  // Set during a pass.
  Scheduler scheduler_{1};
  std::jthread garbage_collector_;
};

// Makes the writer synchronize with the other replicas of a shared store: on
// each commit notification, and every second in case one is lost. It does
// nothing for an unshared store. It must outlive every thread that opens a
// world.
class StoreFollower {
 public:
  StoreFollower(SavedWorldRegistry& worlds, StoreWriter& writer);
  ~StoreFollower();

 private:
  store::Store* const store_;
  std::jthread poller_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_STORE_WRITER_H_
