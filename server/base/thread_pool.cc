#include "server/base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "server/base/cpu_time.h"
#include "server/base/mutex.h"
#include "server/base/work_monitor.h"

namespace terrane {
namespace {

using Clock = std::chrono::steady_clock;

// How often a running job checks for earlier items.
constexpr std::chrono::milliseconds kTimeSlice(1);

// A job is not preempted before it has used this much CPU time without offering
// to yield.
constexpr std::chrono::milliseconds kLongJobTime(2);

// A thread beyond the pool's size exits after this much idle time.
constexpr std::chrono::seconds kSpareThreadTimeout(2);

// By level: how many more jobs than the pool's size may be suspendable under
// one node of the account tree. Each level leaves some for its other children.
constexpr std::array<int, Account::kDepth> kExtraSuspendableJobs = {6, 3, 1, 0};

}  // namespace

int CountAvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : 1;
}

// A job needs one of `size_` slots to run. There are more threads than slots
// while jobs are suspended.
class ThreadPool::State {
 public:
  class Worker;

  struct Task {
    RequesterPtr requester;
    Job job;
    Clock::time_point submit_time;
    Priority initial_priority = {};
    int interruption_count = 0;
    // How many of its turns may go to suspended jobs before it is tried again.
    int64_t donation_count = 0;
    // If set, there is no job, and the task is this worker's turn to resume.
    Worker* suspended_worker = nullptr;
    uint64_t turn_id = 0;
  };

  State(int size, Mode mode);
  void Stop();

  int size() const { return size_; }
  void Submit(Priority priority, Task task);
  QueueStats GetQueueStats(Priority priority);
  AccountStats GetAccountStats(const Account& account, Priority priority);

  static inline thread_local Worker* current_worker = nullptr;

 private:
  struct PriorityStats {
    size_t job_count = 0;
    Clock::duration mean_duration = {};
    // When a job last left the queue, or entered it while it was empty.
    Clock::time_point progress_time;
  };

  void Enqueue(const Account& account, Priority priority, Task task,
               bool at_front) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  FairQueue<Task>::Entry Dequeue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasRunnableTask() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return used_slot_count_ < size_ && !queue_.empty();
  }
  // Returns a worker that the caller must notify, or null.
  Worker* ClaimIdleWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StartWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MaySuspend(const Account& account) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Worker* FindNearestSuspendedWorker(const Account& account) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int size_;
  const Mode mode_;
  std::atomic<bool> stopping_ = false;  // Written under `mutex_`.

  Mutex mutex_;
  FairQueue<Task> queue_ ABSL_GUARDED_BY(mutex_);
  std::array<PriorityStats, kPriorityCount> stats_ ABSL_GUARDED_BY(mutex_);
  int used_slot_count_ ABSL_GUARDED_BY(mutex_) = 0;
  int thread_count_ ABSL_GUARDED_BY(mutex_) = 0;
  // Workers that have been started or woken, and have not yet run.
  int waking_count_ ABSL_GUARDED_BY(mutex_) = 0;
  // A stack, so that the thread with the warmest caches is reused.
  std::vector<Worker*> idle_workers_ ABSL_GUARDED_BY(mutex_);
  // The workers whose current job has been suspended at least once.
  std::vector<Worker*> suspendable_workers_ ABSL_GUARDED_BY(mutex_);
  // Never erased, because queued tasks point to them. Reused after they exit.
  std::vector<std::unique_ptr<Worker>> workers_;
};

// One thread, and the job that it runs. Members that other threads access are
// guarded by the pool's mutex.
class ThreadPool::State::Worker final : public WorkMonitor {
 public:
  explicit Worker(State& pool) : pool_(pool) {}

  void Start() {
    has_thread_ = true;
    thread_ = std::jthread([this] { Run(); });
  }
  void Join() { thread_ = {}; }
  void Notify() { wakeup_.notify_one(); }

  bool has_thread() const { return has_thread_; }
  bool is_suspended() const { return is_suspended_; }
  bool will_run_again() const { return rerun_ != Rerun::kNo; }
  const Account& account() const { return account_; }
  void MarkClaimed() { is_idle_ = false; }

  bool TryYield() {
    if (Clock::now() >= slice_end_) {
      const MutexLock lock(pool_.mutex_);
      EndTimeSlice();
    }
    step_time_ = {};
    if (must_give_way_ && !will_run_again()) rerun_ = Rerun::kYielded;
    return will_run_again();
  }

 private:
  enum class Rerun : uint8_t { kNo, kYielded, kInterrupted };

  void Run() {
    current_worker = this;
    std::optional<WorkMonitor::Scope> monitor_scope;
    if (pool_.mode_ == Mode::kPreemptive) monitor_scope.emplace(*this);
    for (bool has_job = false; AwaitJob(has_job); has_job = true) {
      task_.job();
      // Destroy the job's state without the lock.
      if (!will_run_again()) task_ = {};
    }
  }

  // Finishes the previous job, if any, and waits for a job and a slot. Returns
  // false if the thread must exit.
  bool AwaitJob(bool has_previous_job) {
    const Clock::duration meter = ReadMeter();
    MutexLock lock(pool_.mutex_);
    if (has_previous_job) {
      FinishJob(meter);
    } else {
      --pool_.waking_count_;
      meter_ = meter;
    }
    while (!pool_.stopping_) {
      if (pool_.HasRunnableTask()) {
        if (TakeTask()) return true;
      } else if (!WaitWhileIdle(lock)) {
        break;
      }
    }
    --pool_.thread_count_;
    has_thread_ = false;
    return false;
  }

  // Returns false if this thread is spare and has timed out.
  bool WaitWhileIdle(MutexLock& lock)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    is_idle_ = true;
    pool_.idle_workers_.push_back(this);
    while (is_idle_ && !pool_.stopping_) {
      if (pool_.thread_count_ <= pool_.size_) {
        lock.Wait(wakeup_);
      } else if (!lock.WaitFor(wakeup_, kSpareThreadTimeout) && is_idle_ &&
                 pool_.thread_count_ > pool_.size_) {
        std::erase(pool_.idle_workers_, this);
        return false;
      }
    }
    --pool_.waking_count_;
    return true;
  }

  // Pops a task. Returns true if this thread must run it.
  bool TakeTask() ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    auto [account, priority, task] = pool_.Dequeue();
    if (Worker* const worker = task.suspended_worker) {
      if (worker->queued_turn_id_ == task.turn_id) {
        worker->queued_turn_id_ = 0;
        if (worker->is_suspended_) ResumeWorker(*worker, account, priority);
      }
      return false;
    }
    // Running the job would likely get it interrupted again, so its turn goes
    // to a suspended job, whose completion will let another be suspended.
    if (task.donation_count > 0 && !task.requester->should_stop() &&
        !pool_.MaySuspend(account)) {
      if (Worker* const worker = pool_.FindNearestSuspendedWorker(account)) {
        ResumeWorker(*worker, account, priority);
        --task.donation_count;
        pool_.Enqueue(account, priority, std::move(task), /*at_front=*/true);
        return false;
      }
    }
    ++pool_.used_slot_count_;
    task_ = std::move(task);
    account_ = payer_ = account;
    // The mean duration includes a job's time after it has dropped to kBulk.
    initial_priority_ = task_.initial_priority;
    priority_ = payer_priority_ = priority;
    rerun_ = Rerun::kNo;
    used_time_ = step_time_ = {};
    StartTimeSlice();
    if (pool_.mode_ == Mode::kRunToCompletion) meter_ = ReadMeter();
    if (Worker* const idle = pool_.ClaimIdleWorker()) idle->Notify();
    return true;
  }

  void FinishJob(Clock::duration meter)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    constexpr int kAveragingWindow = 32;
    Charge(meter);
    Clock::duration& mean =
        pool_.stats_[std::to_underlying(initial_priority_)].mean_duration;
    mean += (used_time_ - mean) / kAveragingWindow;
    --pool_.used_slot_count_;
    std::erase(pool_.suspendable_workers_, this);
    queued_turn_id_ = 0;
    if (!will_run_again()) return;
    if (rerun_ == Rerun::kInterrupted) {
      // The next attempt may be short, because of what has been cached since.
      // The exponential backoff bounds the time that attempts waste.
      constexpr int kMaxExponent = 16;
      task_.donation_count =
          int64_t{1} << std::min(2 * task_.interruption_count++, kMaxExponent);
      // A job that was interrupted while blocked has used almost no CPU time.
      pool_.queue_.Charge(account_, priority_, kTimeSlice);
    }
    pool_.Enqueue(account_, priority_, std::move(task_),
                  /*at_front=*/rerun_ == Rerun::kYielded);
  }

  Clock::duration ReadMeter() const {
    return pool_.mode_ == Mode::kPreemptive ? ReadThreadCpuTime()
                                            : Clock::now().time_since_epoch();
  }

  void Charge(Clock::duration meter)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    const Clock::duration time = meter - std::exchange(meter_, meter);
    used_time_ += time;
    step_time_ += time;
    pool_.queue_.Charge(payer_, payer_priority_, time);
  }

  void StartTimeSlice() {
    slice_end_ = Clock::now() + kTimeSlice;
    must_give_way_ = false;
  }

  void EndTimeSlice() ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    Charge(ReadMeter());
    StartTimeSlice();
    must_give_way_ = pool_.used_slot_count_ == pool_.size_ &&
                     pool_.queue_.HasEarlierItem(payer_, payer_priority_);
  }

  bool ShouldStop() const {
    return will_run_again() || pool_.stopping_ ||
           (task_.requester != nullptr && task_.requester->should_stop());
  }

  bool OnCheckpoint() override {
    if (ShouldStop()) return false;
    if (Clock::now() < slice_end_) return true;
    MutexLock lock(pool_.mutex_);
    EndTimeSlice();
    if (step_time_ < kLongJobTime) return true;
    // From the next slice, it also gives way to its own connection's jobs.
    if (priority_ != Priority::kBulk)
      priority_ = payer_priority_ = Priority::kBulk;
    if (!must_give_way_) return true;
    if (!TryReleaseSlot()) return false;
    Suspend(lock);
    return !ShouldStop();
  }

  bool OnBlock(absl::FunctionRef<void()> wait) override {
    if (ShouldStop()) return false;
    {
      const MutexLock lock(pool_.mutex_);
      if (!TryReleaseSlot()) return false;
      if (Worker* const idle = pool_.ClaimIdleWorker()) idle->Notify();
    }
    wait();
    MutexLock lock(pool_.mutex_);
    Suspend(lock);
    return !ShouldStop();
  }

  // If the job may not be suspended, marks it interrupted and returns false.
  bool TryReleaseSlot() ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    if (!std::ranges::contains(pool_.suspendable_workers_, this)) {
      if (task_.requester != nullptr && !pool_.MaySuspend(account_)) {
        rerun_ = Rerun::kInterrupted;
        return false;
      }
      pool_.suspendable_workers_.push_back(this);
    }
    --pool_.used_slot_count_;
    return true;
  }

  // Waits for a slot.
  void Suspend(MutexLock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    is_suspended_ = true;
    if (queued_turn_id_ == 0) {
      queued_turn_id_ = ++last_turn_id_;
      pool_.Enqueue(account_, priority_,
                    {.submit_time = task_.submit_time,
                     .initial_priority = task_.initial_priority,
                     .suspended_worker = this,
                     .turn_id = queued_turn_id_},
                    /*at_front=*/true);
    }
    if (Worker* const idle = pool_.ClaimIdleWorker()) idle->Notify();
    while (is_suspended_ && !pool_.stopping_) lock.Wait(wakeup_);
    StartTimeSlice();
  }

  // Gives the suspended `worker` a slot, at the expense of `payer`.
  void ResumeWorker(Worker& worker, const Account& payer, Priority priority)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(pool_.mutex_) {
    ++pool_.used_slot_count_;
    worker.is_suspended_ = false;
    worker.payer_ = payer;
    worker.payer_priority_ = priority;
    worker.Notify();
  }

  State& pool_;
  std::condition_variable wakeup_;
  bool has_thread_ = false;
  bool is_idle_ = false;
  bool is_suspended_ = false;
  // The `turn_id` of the queued task that resumes the current job, or 0.
  // That task outlives the suspension if another job donates its turn.
  uint64_t queued_turn_id_ = 0;
  uint64_t last_turn_id_ = 0;

  Task task_;
  Account account_;
  Priority initial_priority_ = {};
  Priority priority_ = {};
  Account payer_;
  Priority payer_priority_ = {};
  Rerun rerun_ = Rerun::kNo;
  Clock::duration meter_ = {};  // The last reading that has been charged.
  Clock::duration used_time_ = {};
  Clock::duration step_time_ = {};  // Since the last TryYield().
  Clock::time_point slice_end_;
  bool must_give_way_ = false;  // As of the end of the last time slice.

  std::jthread thread_;
};

ThreadPool::State::State(int size, Mode mode) : size_(size), mode_(mode) {
  const MutexLock lock(mutex_);
  for (int i = 0; i < size; ++i) StartWorker();
}

void ThreadPool::State::Stop() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  for (const auto& worker : workers_) worker->Notify();
  for (const auto& worker : workers_) worker->Join();
  // A job's destructor may submit another job.
  while (true) {
    Task discarded;
    const MutexLock lock(mutex_);
    if (queue_.empty()) return;
    discarded = Dequeue().item;
  }
}

void ThreadPool::State::Submit(Priority priority, Task task) {
  const Account account =
      task.requester != nullptr ? task.requester->account() : Account();
  Worker* idle = nullptr;
  {
    const MutexLock lock(mutex_);
    Enqueue(account, priority, std::move(task), /*at_front=*/false);
    idle = ClaimIdleWorker();
  }
  // Without the lock, which the woken thread needs immediately.
  if (idle != nullptr) idle->Notify();
}

void ThreadPool::State::Enqueue(const Account& account, Priority priority,
                                Task task, bool at_front) {
  PriorityStats& stats = stats_[std::to_underlying(priority)];
  if (stats.job_count++ == 0) stats.progress_time = Clock::now();
  if (at_front) {
    queue_.PushFront(account, priority, std::move(task));
  } else {
    queue_.Push(account, priority, std::move(task));
  }
}

FairQueue<ThreadPool::State::Task>::Entry ThreadPool::State::Dequeue() {
  FairQueue<Task>::Entry entry = queue_.Pop();
  PriorityStats& stats = stats_[std::to_underlying(entry.priority)];
  if (--stats.job_count > 0) stats.progress_time = Clock::now();
  return entry;
}

// At most one worker is waking at a time; it wakes the next if there is more to
// run.
ThreadPool::State::Worker* ThreadPool::State::ClaimIdleWorker() {
  if (stopping_ || waking_count_ > 0 || !HasRunnableTask()) return nullptr;
  if (idle_workers_.empty()) {
    StartWorker();
    return nullptr;
  }
  Worker* const worker = idle_workers_.back();
  idle_workers_.pop_back();
  worker->MarkClaimed();
  ++waking_count_;
  return worker;
}

void ThreadPool::State::StartWorker() {
  const auto exited = std::ranges::find_if_not(workers_, &Worker::has_thread);
  Worker& worker =
      exited != workers_.end()
          ? **exited
          : *workers_.emplace_back(std::make_unique<Worker>(*this));
  ++thread_count_;
  ++waking_count_;
  worker.Start();
}

bool ThreadPool::State::MaySuspend(const Account& account) const {
  std::array<int, Account::kDepth> counts = {};
  for (const Worker* worker : suspendable_workers_) {
    const size_t shared_levels = account.CountSharedLevels(worker->account());
    for (size_t level = 0; level < shared_levels; ++level) {
      if (++counts[level] >= size_ + kExtraSuspendableJobs[level]) return false;
    }
  }
  return true;
}

ThreadPool::State::Worker* ThreadPool::State::FindNearestSuspendedWorker(
    const Account& account) const {
  Worker* nearest = nullptr;
  size_t max_shared_levels = 0;
  for (Worker* worker : suspendable_workers_) {
    const size_t shared_levels = account.CountSharedLevels(worker->account());
    if (worker->is_suspended() && shared_levels > max_shared_levels) {
      nearest = worker;
      max_shared_levels = shared_levels;
    }
  }
  return nearest;
}

ThreadPool::QueueStats ThreadPool::State::GetQueueStats(Priority priority) {
  const MutexLock lock(mutex_);
  const PriorityStats& stats = stats_[std::to_underlying(priority)];
  if (stats.job_count == 0) return {};
  return {.job_count = stats.job_count,
          .expected_wait = std::max<Clock::duration>(
              stats.mean_duration * stats.job_count / size_,
              Clock::now() - stats.progress_time)};
}

ThreadPool::AccountStats ThreadPool::State::GetAccountStats(
    const Account& account, Priority priority) {
  const MutexLock lock(mutex_);
  AccountStats stats = {.total_job_count = queue_.size()};
  if (queue_.empty()) return stats;
  FairQueue<Task>::Backlog backlog = queue_.GetBacklog(account, priority);
  if (priority != Priority::kBulk) {
    // The account's long jobs have dropped to kBulk.
    const auto dropped = queue_.GetBacklog(account, Priority::kBulk);
    if (dropped.size > 0 && dropped.front->initial_priority == priority)
      backlog = {backlog.size + dropped.size, dropped.front,
                 dropped.share_divisor};
  }
  if (backlog.size == 0) return stats;
  // The jobs that will start before a new one of this account.
  const auto preceding_count = static_cast<int64_t>(
      std::min<double>(backlog.size * backlog.share_divisor, queue_.size()));
  stats.job_count = backlog.size;
  stats.estimated_wait = stats_[std::to_underlying(priority)].mean_duration *
                         preceding_count / size_;
  stats.oldest_job_age = Clock::now() - backlog.front->submit_time;
  return stats;
}

ThreadPool::ThreadPool(int size, Mode mode)
    : state_(std::make_unique<State>(size, mode)) {}

ThreadPool::~ThreadPool() { state_->Stop(); }

int ThreadPool::size() const { return state_->size(); }

void ThreadPool::Submit(RequesterPtr requester, Priority priority, Job job) {
  state_->Submit(priority, {.requester = std::move(requester),
                            .job = std::move(job),
                            .submit_time = Clock::now(),
                            .initial_priority = priority});
}

ThreadPool::QueueStats ThreadPool::GetQueueStats(Priority priority) {
  return state_->GetQueueStats(priority);
}

ThreadPool::AccountStats ThreadPool::GetAccountStats(const Account& account,
                                                     Priority priority) {
  return state_->GetAccountStats(account, priority);
}

bool ThreadPool::TryYield() {
  return State::current_worker != nullptr && State::current_worker->TryYield();
}

bool ThreadPool::WillRunAgain() {
  return State::current_worker != nullptr &&
         State::current_worker->will_run_again();
}

}  // namespace terrane
