#include "server/transport/calls/loop_scheduler.h"

#include <algorithm>

namespace terrane {

void LoopScheduler::Enqueue(const Account& account, Priority priority,
                            Task task) {
  queue_.Push(account, priority, std::move(task));
  if (queue_.size() == 1 && options_.on_backlog) options_.on_backlog();
}

void LoopScheduler::RunSlice() {
  // The CPU clock costs a system call, so it is read only after a handler that
  // took long enough to have been preempted.
  constexpr std::chrono::microseconds kMinPreemptedTime(200);
  const std::chrono::nanoseconds start_cpu_time = options_.get_cpu_time();
  Clock::time_point now = options_.get_time();
  for (std::chrono::nanoseconds used = {};
       !queue_.empty() && used < kSliceDuration;) {
    auto entry = queue_.Pop();
    entry.item();
    const Clock::time_point start = std::exchange(now, options_.get_time());
    std::chrono::nanoseconds time = now - start;
    if (time >= kMinPreemptedTime)
      time = std::max(options_.get_cpu_time() - start_cpu_time - used,
                      std::chrono::nanoseconds());
    used += time;
    queue_.Charge(entry.account, entry.priority, time);
  }
  if (queue_.empty()) inline_time_ = {};
}

}  // namespace terrane
