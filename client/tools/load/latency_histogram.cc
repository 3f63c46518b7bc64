#include "client/tools/load/latency_histogram.h"

#include <algorithm>
#include <cmath>

namespace terrane::client {
namespace {

constexpr double kBucketsPerE = 100;

}  // namespace

void LatencyHistogram::Add(std::chrono::nanoseconds latency) {
  const double nanoseconds = std::max<double>(latency.count(), 1);
  ++buckets_[static_cast<int>(
      std::lround(std::log(nanoseconds) * kBucketsPerE))];
  ++count_;
}

double LatencyHistogram::GetPercentileMs(double percent) const {
  int64_t cumulative_count = 0;
  for (const auto& [bucket, count] : buckets_) {
    cumulative_count += count;
    if (cumulative_count * 100.0 >= percent * count_) {
      return std::exp(bucket / kBucketsPerE) / 1e6;
    }
  }
  return 0;
}

}  // namespace terrane::client
