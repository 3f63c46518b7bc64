#ifndef TERRANE_SERVER_GENERATOR_GRID_WORK_METER_H_
#define TERRANE_SERVER_GENERATOR_GRID_WORK_METER_H_

#include <cstdint>
#include <exception>
#include <utility>

namespace terrane {

// The exceptions that unwind an evaluation. World converts them to a Status.
struct WorkInterrupted : std::exception {};
struct WorkLimitExceeded : std::exception {};

// Counts the work of the calling thread for its lifetime, enforces a limit, and
// passes WorkMonitor's checkpoints. Of nested meters, only the innermost
// counts.
//
// A work unit is roughly a nanosecond. A charge is a function of the data only,
// never of a clock or of the SIMD target, so it is equal on every machine.
class WorkMeter {
 public:
  static constexpr int64_t kUnlimited = INT64_MAX;

  explicit WorkMeter(int64_t limit)
      : limit_(limit), previous_(std::exchange(current_, this)) {}
  WorkMeter(const WorkMeter&) = delete;
  WorkMeter& operator=(const WorkMeter&) = delete;
  ~WorkMeter() { current_ = previous_; }

  // Charges work that the thread is performing. A single step should cost at
  // most a few hundred thousand `units`, because a checkpoint cannot interrupt
  // it. Throws either exception above, unless the thread has no meter.
  static void Charge(int64_t units) {
    if (current_ == nullptr) return;
    current_->ChargeReused(units);
    CountUncharged(units);
  }

  // Counts work toward the next checkpoint only. Use it for work that depends
  // on the state of a cache. The thread must have a meter.
  static void CountUncharged(int64_t units) {
    units_until_checkpoint_ -= units;
    if (units_until_checkpoint_ < 0) [[unlikely]]
      PassCheckpoint();
  }

  // Charges work whose result was cached, and so takes no time.
  void ChargeReused(int64_t units) {
    work_ += units;
    if (work_ > limit_) [[unlikely]]
      ThrowLimitExceeded();
  }

  int64_t work() const { return work_; }

 private:
  static constexpr int64_t kUnitsPerCheckpoint = 100'000;

  static void PassCheckpoint();
  [[noreturn]] static void ThrowLimitExceeded();

  static constinit inline thread_local WorkMeter* current_ = nullptr;
  // It outlives the meters, so that a series of short evaluations also passes
  // checkpoints.
  static constinit inline thread_local int64_t units_until_checkpoint_ =
      kUnitsPerCheckpoint;

  int64_t work_ = 0;
  const int64_t limit_;
  WorkMeter* const previous_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_WORK_METER_H_
