#ifndef TERRANE_SERVER_RPC_METRICS_SNAPSHOT_H_
#define TERRANE_SERVER_RPC_METRICS_SNAPSHOT_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "server/base/cache_stats.h"
#include "server/base/thread_pool.h"
#include "server/rpc/error_text.h"
#include "server/rpc/quota.h"

namespace terrane {

struct HistogramSnapshot {
  static constexpr std::array<int64_t, 14> kBoundsInMicroseconds = {
      100,    250,    500,     1'000,   2'500,   5'000,     10'000,
      25'000, 50'000, 100'000, 250'000, 500'000, 1'000'000, 5'000'000};

  // Not cumulative: counts[i] is the number of samples above bound i - 1 and at
  // most bound i. The last bucket has no upper bound.
  std::array<uint64_t, kBoundsInMicroseconds.size() + 1> counts = {};
  std::chrono::nanoseconds sum = {};
};

struct MethodMetricsSnapshot {
  std::array<uint64_t, kStatusCodeCount> ended_by_code = {};
  uint64_t in_progress = 0;
  HistogramSnapshot first_reply_latency;
};

// The service's counters and gauges. No map key comes from a client.
struct MetricsSnapshot {
  std::map<std::string, MethodMetricsSnapshot> calls_by_method;
  // From a Watch `look` until its last chunk is sent.
  HistogramSnapshot view_latency;
  std::map<std::string, uint64_t> chunks_by_source;
  std::map<std::string, CacheStats> caches;
  std::map<std::string, ThreadPool::QueueStats> queues;
  std::vector<Quota::Usage> quotas;
  bool store_is_reachable = true;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_METRICS_SNAPSHOT_H_
