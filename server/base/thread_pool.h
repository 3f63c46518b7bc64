#ifndef TERRANE_SERVER_BASE_THREAD_POOL_H_
#define TERRANE_SERVER_BASE_THREAD_POOL_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "server/base/account.h"
#include "server/base/fair_queue.h"
#include "server/base/requester.h"

namespace terrane {

// Returns the number of cores in this process's affinity mask.
int CountAvailableCores();

// Runs up to size() jobs at a time, in the order of a FairQueue.
//
// In a preemptive pool, a job that runs for 2 ms between TryYield() calls drops
// to Priority::kBulk, and gives way to earlier items at each WorkMonitor
// checkpoint. It is either suspended, which keeps its thread, or, if its
// account already has many suspended jobs, interrupted and later run again from
// its start. The job is also interrupted when its requester should stop, or the
// pool is destroyed.
class ThreadPool {
 public:
  using Job = absl::AnyInvocable<void()>;

  enum class Mode : uint8_t {
    kRunToCompletion,  // Jobs are charged their elapsed time.
    kPreemptive,       // Jobs are charged their CPU time.
  };

  struct QueueStats {
    size_t job_count = 0;
    // The queueing delay of a new job: the larger of an estimate from the mean
    // job duration, and the time for which the queue has been observed to wait.
    std::chrono::nanoseconds expected_wait = {};
  };

  // The queued jobs that one account submitted at one priority.
  struct AccountStats {
    size_t job_count = 0;
    size_t total_job_count = 0;  // Of all accounts and priorities.
    // The queueing delay of a new job, from the mean job duration.
    std::chrono::nanoseconds estimated_wait = {};
    std::chrono::nanoseconds oldest_job_age = {};
  };

  explicit ThreadPool(int size, Mode mode = Mode::kRunToCompletion);

  // Waits for the running jobs and discards the queued ones.
  ~ThreadPool();

  int size() const;

  // Charges `job` to `requester`, or to the server if that is null. The job
  // runs even if the requester should stop.
  void Submit(RequesterPtr requester, Priority priority, Job job);
  void Submit(Priority priority, Job job) {
    Submit(nullptr, priority, std::move(job));
  }

  QueueStats GetQueueStats(Priority priority);
  AccountStats GetAccountStats(const Account& account, Priority priority);

  // The remaining functions are for the job that runs on the calling thread.

  // A job that can resume cheaply calls this between its steps. If it returns
  // true, the job must return, and will be run again.
  static bool TryYield();

  // Whether the job has been interrupted or has yielded, and will be run again.
  // It must then not report the interruption as its result.
  static bool WillRunAgain();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_THREAD_POOL_H_
