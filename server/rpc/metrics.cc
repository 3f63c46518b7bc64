#include "server/rpc/metrics.h"

#include <algorithm>

#include "server/rpc/error_text.h"

namespace terrane {

void LatencyHistogram::Record(std::chrono::nanoseconds duration) {
  const auto& bounds = HistogramSnapshot::kBoundsInMicroseconds;
  const auto microseconds =
      std::chrono::ceil<std::chrono::microseconds>(duration).count();
  counters_.Add(std::ranges::lower_bound(bounds, microseconds) -
                bounds.begin());
  counters_.Add(kSumIndex, duration.count());
}

HistogramSnapshot LatencyHistogram::GetSnapshot() const {
  HistogramSnapshot snapshot = {
      .sum = std::chrono::nanoseconds(counters_[kSumIndex])};
  for (size_t i = 0; i < kSumIndex; ++i) snapshot.counts[i] = counters_[i];
  return snapshot;
}

MethodMetricsSnapshot MethodMetrics::GetSnapshot() const {
  MethodMetricsSnapshot snapshot = {.first_reply_latency =
                                        first_reply_latency_.GetSnapshot()};
  uint64_t ended_count = 0;
  for (size_t code = 0; code < kStatusCodeCount; ++code)
    ended_count += snapshot.ended_by_code[code] = counters_[code];
  // kStartedIndex is read last, so that it includes every call in
  // `ended_count`.
  snapshot.in_progress = counters_[kStartedIndex] - ended_count;
  return snapshot;
}

}  // namespace terrane
