#include "server/service/scheduling/scheduler.h"

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "common/format.h"
#include "common/overload.h"
#include "common/status_macros.h"
#include "server/rpc/call_context.h"
#include "server/service/scheduling/deferred_reply.h"

namespace terrane {
namespace {

struct DeferredJob {
  ThreadPool* workers;
  Priority priority;
  Scheduler::Task task;
  Quota::Lease lease;
  DeferredReply reply;

  void operator()() {
    if (reply.call()->should_stop()) return;
    StreamOr stream = task();
    if (ThreadPool::WillRunAgain() || reply.call()->should_stop()) return;
    if (stream.ok() && *stream == nullptr) {
      RequesterPtr call = reply.call();
      workers->Submit(std::move(call), priority, std::move(*this));
      return;
    }
    // Release the task's leases first, so that a client that has its reply can
    // immediately acquire them again.
    task = nullptr;
    lease.reset();
    reply.Complete(std::move(stream));
  }
};

}  // namespace

StreamOr Scheduler::Defer(Priority priority, CallContextPtr call, Task task) {
  TERRANE_RETURN_IF_ERROR(Admit(priority, *call));
  TERRANE_ASSIGN_OR_RETURN(
      Quota::Lease lease,
      queue_quotas_[std::to_underlying(priority)].Acquire(call));
  DeferredJob job = {&workers_, priority, std::move(task), std::move(lease)};
  std::unique_ptr<Stream> stream = job.reply.CreateStream(call);
  workers_.Submit(std::move(call), priority, std::move(job));
  return stream;
}

absl::Status Scheduler::Admit(Priority priority, const CallContext& call) {
  // A short queue is not overload, even if its jobs are slow.
  constexpr size_t kShortQueueLength = 64;
  if (priority == Priority::kPlayer || call.is_admin()) return absl::OkStatus();
  const auto max_delay =
      priority == Priority::kCall ? kMaxCallQueueDelay : kMaxBulkQueueDelay;
  const ThreadPool::AccountStats queue =
      workers_.GetAccountStats(call.account(), priority);
  // The estimate assumes jobs of the mean duration, which another caller's jobs
  // can inflate, so it applies only to a long backlog.
  const auto delay = queue.job_count > kShortQueueLength
                         ? std::max(queue.estimated_wait, queue.oldest_job_age)
                         : queue.oldest_job_age;
  if (queue.total_job_count <= kShortQueueLength || delay <= max_delay)
    return absl::OkStatus();
  queue_quotas_[std::to_underlying(priority)].RecordRejection();
  return OverloadedError(
      Format("the server is at its limit of {} ms of queueing delay; this "
             "connection has {} jobs queued",
             max_delay.count(), queue.job_count),
      max_delay);
}

void Scheduler::AppendMetrics(const std::string& prefix,
                              MetricsSnapshot& metrics) {
  metrics.queues[prefix + "player"] = workers_.GetQueueStats(Priority::kPlayer);
  metrics.queues[prefix + "call"] = workers_.GetQueueStats(Priority::kCall);
  metrics.queues[prefix + "bulk"] = workers_.GetQueueStats(Priority::kBulk);
  for (const Quota& quota : queue_quotas_)
    metrics.quotas.push_back(quota.GetUsage());
}

SchedulerSet::SchedulerSet(int thread_count, bool store_is_shared)
    : default_scheduler_(thread_count, ThreadPool::Mode::kPreemptive) {
  // Extra workers keep the cores busy while others wait for the network.
  constexpr int kExtraStoreWorkers = 2;
  if (store_is_shared)
    store_scheduler_.emplace(thread_count + kExtraStoreWorkers,
                             ThreadPool::Mode::kPreemptive);
}

void SchedulerSet::AppendMetrics(MetricsSnapshot& metrics) {
  default_scheduler_.AppendMetrics("", metrics);
  if (store_scheduler_) store_scheduler_->AppendMetrics("store_", metrics);
}

}  // namespace terrane
