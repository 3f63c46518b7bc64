#ifndef TERRANE_SERVER_RPC_METRICS_H_
#define TERRANE_SERVER_RPC_METRICS_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/base/optimization.h"
#include "server/rpc/error_text.h"
#include "server/rpc/metrics_snapshot.h"

namespace terrane {

// Counters that threads can increment without contending for a cache line.
template <size_t kCount>
class ShardedCounters {
 public:
  void Add(size_t index, uint64_t amount = 1) {
    static std::atomic<size_t> thread_count = 0;
    thread_local const size_t shard_index = thread_count++ % kShardCount;
    shards_[shard_index].counts[index] += amount;
  }

  uint64_t operator[](size_t index) const {
    uint64_t sum = 0;
    for (const Shard& shard : shards_) sum += shard.counts[index];
    return sum;
  }

 private:
  static constexpr size_t kShardCount = 16;
  struct alignas(ABSL_CACHELINE_SIZE) Shard {
    std::array<std::atomic<uint64_t>, kCount> counts = {};
  };

  std::array<Shard, kShardCount> shards_;
};

// Lock-free, whereas prometheus-cpp's histogram locks for each sample.
class LatencyHistogram {
 public:
  void Record(std::chrono::nanoseconds duration);
  HistogramSnapshot GetSnapshot() const;

 private:
  static constexpr size_t kSumIndex = HistogramSnapshot().counts.size();

  ShardedCounters<kSumIndex + 1> counters_;
};

// The call counts and latency of one method.
class MethodMetrics {
 public:
  void RecordStart() { counters_.Add(kStartedIndex); }
  void RecordFirstReply(std::chrono::nanoseconds latency) {
    first_reply_latency_.Record(latency);
  }
  void RecordEnd(absl::StatusCode code) {
    counters_.Add(static_cast<size_t>(code));
  }
  MethodMetricsSnapshot GetSnapshot() const;

 private:
  static constexpr size_t kStartedIndex = kStatusCodeCount;

  ShardedCounters<kStartedIndex + 1> counters_;
  LatencyHistogram first_reply_latency_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_METRICS_H_
