#ifndef TERRANE_TESTS_SUPPORT_INTERRUPTING_MONITOR_H_
#define TERRANE_TESTS_SUPPORT_INTERRUPTING_MONITOR_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "server/base/work_monitor.h"

namespace terrane {

// Interrupts the calling thread at every `period`-th checkpoint, for its
// lifetime.
class InterruptingMonitor : public WorkMonitor {
 public:
  explicit InterruptingMonitor(int64_t period) : period_(period) {}

  int64_t checkpoint_count() const { return checkpoint_count_; }

 private:
  bool OnCheckpoint() override { return ++checkpoint_count_ % period_ != 0; }
  bool OnBlock(absl::FunctionRef<void()> wait) override {
    wait();
    return true;
  }

  int64_t period_;
  int64_t checkpoint_count_ = 0;
  Scope scope_{*this};
};

}  // namespace terrane

#endif  // TERRANE_TESTS_SUPPORT_INTERRUPTING_MONITOR_H_
