#ifndef TERRANE_SERVER_TRANSPORT_CALLS_LOOP_SCHEDULER_H_
#define TERRANE_SERVER_TRANSPORT_CALLS_LOOP_SCHEDULER_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "server/base/account.h"
#include "server/base/cpu_time.h"
#include "server/base/fair_queue.h"

namespace terrane {

// Divides the time of one event loop fairly among accounts. Not thread-safe.
//
// Event handlers normally run immediately. Once they have used kInlineBudget,
// the loop may be behind, so further handlers are queued instead. That drains
// the loop's FIFO of events quickly, and reveals every account that is waiting.
// The loop then alternates between polling and RunSlice(), until the queue is
// empty.
class LoopScheduler {
 public:
  using Clock = std::chrono::steady_clock;

  struct Options {
    // Optional. Called when the queue becomes non-empty.
    std::function<void()> on_backlog;
    Clock::time_point (*get_time)() = [] { return Clock::now(); };
    // Queued handlers are charged by this, so that one that wakes a worker does
    // not pay for the time in which the worker preempts it.
    std::chrono::nanoseconds (*get_cpu_time)() = ReadThreadCpuTime;
  };

  explicit LoopScheduler(Options options) : options_(std::move(options)) {}

  size_t backlog_size() const { return queue_.size(); }

  // Runs `handler` now or in a later slice, and keeps `owner` alive until then.
  // Must not be called from a handler.
  template <typename Owner, typename Handler>
  void Run(const Account& account, Priority priority, Owner& owner,
           Handler handler) {
    if (inline_time_ >= kInlineBudget) {
      Enqueue(account, priority,
              [keep_alive = owner.shared_from_this(),
               handler = std::move(handler)]() mutable { handler(); });
      return;
    }
    const Clock::time_point start = options_.get_time();
    handler();
    inline_time_ += options_.get_time() - start;
  }

  // Runs queued handlers for one slice, and charges each to its account.
  void RunSlice();

 private:
  using Task = absl::AnyInvocable<void()>;

  static constexpr std::chrono::milliseconds kInlineBudget{2};
  static constexpr std::chrono::microseconds kSliceDuration{500};

  void Enqueue(const Account& account, Priority priority, Task task);

  const Options options_;
  Clock::duration inline_time_ = {};  // Since the queue was last emptied.
  FairQueue<Task> queue_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_CALLS_LOOP_SCHEDULER_H_
