#ifndef TERRANE_SERVER_BASE_WORK_MONITOR_H_
#define TERRANE_SERVER_BASE_WORK_MONITOR_H_

#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace terrane {

// Lets the owner of a thread suspend or interrupt the long computations that
// run on it. Without a monitor, they always run to completion.
//
// An interrupted computation must unwind, cache no partial result, and return
// InterruptedError(). The owner may run it again later.
class WorkMonitor {
 public:
  // Installs a monitor on the calling thread, for the lifetime of the scope.
  class Scope {
   public:
    explicit Scope(WorkMonitor& monitor)
        : previous_(std::exchange(current_, &monitor)) {}
    Scope(const Scope&) = delete;
    ~Scope() { current_ = previous_; }

   private:
    WorkMonitor* const previous_;
  };

  virtual ~WorkMonitor() = default;

  // A computation calls this about every 100 microseconds, with no lock held.
  // It may block while other work runs. Returns false if interrupted.
  [[nodiscard]] static bool PassCheckpoint() {
    return current_ == nullptr || current_->OnCheckpoint();
  }

  // Runs `wait`, which blocks until another thread's computation has finished.
  // No lock may be held. Returns false if interrupted, in which case `wait` may
  // not have run.
  [[nodiscard]] static bool Block(absl::FunctionRef<void()> wait) {
    if (current_ != nullptr) return current_->OnBlock(wait);
    wait();
    return true;
  }

 private:
  virtual bool OnCheckpoint() = 0;
  virtual bool OnBlock(absl::FunctionRef<void()> wait) = 0;

  static inline thread_local WorkMonitor* current_ = nullptr;
};

inline absl::Status InterruptedError() {
  return absl::CancelledError("the computation was interrupted");
}

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_WORK_MONITOR_H_
