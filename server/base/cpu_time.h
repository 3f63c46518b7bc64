#ifndef TERRANE_SERVER_BASE_CPU_TIME_H_
#define TERRANE_SERVER_BASE_CPU_TIME_H_

#include <chrono>
#include <ctime>

namespace terrane {

// Excludes the time for which the thread was preempted or blocked. Unlike a
// wall clock, it costs a system call.
inline std::chrono::nanoseconds ReadThreadCpuTime() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_CPU_TIME_H_
