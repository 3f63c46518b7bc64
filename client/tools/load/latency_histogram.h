#ifndef TERRANE_CLIENT_TOOLS_LOAD_LATENCY_HISTOGRAM_H_
#define TERRANE_CLIENT_TOOLS_LOAD_LATENCY_HISTOGRAM_H_

#include <chrono>
#include <cstdint>
#include <map>

namespace terrane::client {

// A logarithmic histogram: percentiles are accurate to 1%, and memory does not
// grow with the sample count.
class LatencyHistogram {
 public:
  void Add(std::chrono::nanoseconds latency);

  int64_t count() const { return count_; }
  // Returns 0 if there are no samples.
  double GetPercentileMs(double percent) const;

 private:
  std::map<int, int64_t> buckets_;  // Keyed by the scaled logarithm.
  int64_t count_ = 0;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_LATENCY_HISTOGRAM_H_
