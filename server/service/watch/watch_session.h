#ifndef TERRANE_SERVER_SERVICE_WATCH_WATCH_SESSION_H_
#define TERRANE_SERVER_SERVICE_WATCH_WATCH_SESSION_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/base/mutex.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/metrics.h"
#include "server/rpc/stream.h"
#include "server/service/auth/authorized_resolver.h"
#include "server/service/scheduling/timer_registry.h"
#include "server/service/watch/send_window.h"
#include "server/service/watch/view_tracker.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/subscriber_registry.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane {

// The thread-safe state of one Watch call, shared by the transport thread, the
// workers, the ticker and the StoreWriter thread. A running job keeps it alive.
class WatchSession final : public Subscriber,
                           public Timer,
                           public std::enable_shared_from_this<WatchSession> {
 public:
  struct Dependencies {
    const AuthorizedResolver& resolver;
    ThreadPool& workers;
    LatencyHistogram& view_latency;
    std::chrono::seconds idle_timeout;
  };

  // `start` must be validated, with its defaults applied.
  WatchSession(const Dependencies& dependencies, CallContextPtr call,
               WorldPtr world, ChunkReader reader, const v1::WatchStart& start);

  const CallContextPtr& call() const { return call_; }

  void SetViews(const v1::Look& look, std::span<const ViewTracker::View> views);
  // Visits the chunks in view, and those whose unload has not been sent yet.
  void ForEachChunk(absl::FunctionRef<void(Point)> visit);
  size_t CountChunks();
  absl::Status Acknowledge(uint64_t sequence);
  // Wakes the call once it is its turn on a worker. ConsumeTurn() then returns
  // true once.
  void RequestTurn() { SubmitJob(&WatchSession::GrantTurn); }
  bool ConsumeTurn() { return has_turn_.exchange(false); }

  // Makes the next Pull() end the call with `status`.
  void Fail(const absl::Status& status);
  Stream::PullResult Pull();

  void OnChunkChanged(const ChunkChangePtr& change) override;
  void Revalidate() override;
  void OnTick(Clock::time_point now) override;

 private:
  Stream::PullResult BuildNextResponse(bool& must_load)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void SubmitJob(void (WatchSession::*job)());
  void GrantTurn();
  void LoadBatch();
  void RunRevalidation();
  absl::Status CheckWorld() const;
  // Wakes the call unless a wake is pending. It must be called without the
  // lock: on a shared core, the woken thread would run immediately and block on
  // it.
  void WakeUnlessPending() ABSL_LOCKS_EXCLUDED(mutex_);

  const Dependencies dependencies_;
  const CallContextPtr call_;
  const v1::WorldRef ref_;
  const WorldPtr world_;
  const ChunkReader reader_;
  const size_t max_message_bytes_;
  const std::chrono::seconds heartbeat_interval_;
  std::atomic<Clock::time_point> last_message_time_;
  std::atomic<bool> wake_pending_ = false;  // Cleared by Pull().
  std::atomic<bool> has_turn_ = false;

  Mutex mutex_;
  Clock::time_point views_set_time_ ABSL_GUARDED_BY(mutex_);
  ViewTracker tracker_ ABSL_GUARDED_BY(mutex_);
  SendWindow window_ ABSL_GUARDED_BY(mutex_);
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  // Nothing is sent while a revalidation is in progress.
  int revalidation_count_ ABSL_GUARDED_BY(mutex_) = 0;
  bool revalidation_queued_ ABSL_GUARDED_BY(mutex_) = false;
  bool loading_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WATCH_WATCH_SESSION_H_
