#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_TIMER_REGISTRY_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_TIMER_REGISTRY_H_

#include <chrono>

#include "absl/container/flat_hash_set.h"
#include "server/base/mutex.h"

namespace terrane {

// A coarse timer that checks its own deadline on each tick.
class Timer {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Timer() = default;

  // Called under the registry's lock. Must not block.
  virtual void OnTick(Clock::time_point now) = 0;
};

// The timers of all calls. Thread-safe.
class TimerRegistry {
 public:
  // How often the owner calls TickAll().
  static constexpr std::chrono::milliseconds kTickInterval{500};

  // `timer` must be removed before it is destroyed.
  void Add(Timer& timer) {
    const MutexLock lock(mutex_);
    timers_.insert(&timer);
  }

  void Remove(Timer& timer) {
    const MutexLock lock(mutex_);
    timers_.erase(&timer);
  }

  void TickAll() {
    const Timer::Clock::time_point now = Timer::Clock::now();
    const MutexLock lock(mutex_);
    for (Timer* timer : timers_) timer->OnTick(now);
  }

 private:
  Mutex mutex_;
  absl::flat_hash_set<Timer*> timers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_TIMER_REGISTRY_H_
