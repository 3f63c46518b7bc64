#ifndef TERRANE_SERVER_BASE_MUTEX_H_
#define TERRANE_SERVER_BASE_MUTEX_H_

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "absl/base/thread_annotations.h"

namespace terrane {

// std::mutex with lock annotations. ThreadSanitizer cannot see inside a
// packaged absl::Mutex, so it would report every access that one guards.
class ABSL_LOCKABLE Mutex {
  friend class MutexLock;
  std::mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : lock_(mutex.mutex_) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() = default;

  // Releases the mutex until `condition` is notified. May wake spuriously.
  void Wait(std::condition_variable& condition) { condition.wait(lock_); }

  // Like Wait(), but returns false once `timeout` has elapsed.
  bool WaitFor(std::condition_variable& condition,
               std::chrono::nanoseconds timeout) {
    return condition.wait_for(lock_, timeout) == std::cv_status::no_timeout;
  }

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_MUTEX_H_
