#ifndef TERRANE_COMMON_SLEEP_H_
#define TERRANE_COMMON_SLEEP_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace terrane {

// Sleeps for `duration` and returns true, or returns false as soon as `stop` is
// requested.
inline bool SleepUnlessStopped(const std::stop_token& stop,
                               std::chrono::milliseconds duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(
      lock, stop, duration, [&] { return stop.stop_requested(); });
}

}  // namespace terrane

#endif  // TERRANE_COMMON_SLEEP_H_
