#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_SCHEDULER_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_SCHEDULER_H_

#include <array>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/metrics_snapshot.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/limits.h"

namespace terrane {

// Runs the blocking part of a call on a worker instead of a transport thread.
class Scheduler {
 public:
  // Returns the call's stream, or null to yield and be queued again. A task
  // that the pool interrupts is run again, so it must not consume its state
  // before its last WorkMonitor checkpoint.
  using Task = absl::AnyInvocable<StreamOr()>;

  explicit Scheduler(int thread_count,
                     ThreadPool::Mode mode = ThreadPool::Mode::kRunToCompletion)
      : workers_(thread_count, mode) {}

  // Queues `task`, and returns a stream that forwards to the task's stream once
  // there is one. The task is discarded if the call is cancelled. Fails as
  // Admit() does, or if the call's account has more than its share of a full
  // queue.
  StreamOr Defer(Priority priority, CallContextPtr call, Task task);

  // Returns an OverloadedError() if the jobs that the call's connection already
  // has at `priority` would delay a new one too long. Other accounts' jobs
  // never cause a rejection by themselves.
  absl::Status Admit(Priority priority, const CallContext& call);

  ThreadPool& workers() { return workers_; }

  // Appends the quotas and the queues, whose names get `prefix`.
  void AppendMetrics(const std::string& prefix, MetricsSnapshot& metrics);

 private:
  // One quota per priority, so that a flood at one cannot exhaust the others.
  std::array<Quota, kPriorityCount> queue_quotas_ = {
      Quota({.limit = kMaxQueuedCalls,
             .unit = "queued player calls",
             .metric_label = "players' calls waiting for a worker"}),
      Quota({.limit = kMaxQueuedCalls,
             .unit = "queued calls",
             .metric_label = "calls waiting for a worker"}),
      Quota({.limit = kMaxQueuedCalls,
             .unit = "queued bulk calls",
             .metric_label = "bulk calls waiting for a worker"})};
  ThreadPool workers_;
};

// The service's schedulers. A shared store may be slow or unreachable, so work
// that may read it has separate workers and cannot block unsaved worlds.
class SchedulerSet {
 public:
  SchedulerSet(int thread_count, bool store_is_shared);

  Scheduler& default_scheduler() { return default_scheduler_; }
  // The same as default_scheduler() unless the store is shared.
  Scheduler& store_scheduler() {
    return store_scheduler_ ? *store_scheduler_ : default_scheduler_;
  }
  Scheduler& SelectScheduler(bool reads_store) {
    return reads_store ? store_scheduler() : default_scheduler_;
  }

  void AppendMetrics(MetricsSnapshot& metrics);

 private:
  Scheduler default_scheduler_;
  std::optional<Scheduler> store_scheduler_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_SCHEDULER_H_
