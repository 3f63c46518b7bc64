#ifndef TERRANE_SERVER_BASE_CACHE_H_
#define TERRANE_SERVER_BASE_CACHE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/status/statusor.h"
#include "server/base/cache_shard.h"
#include "server/base/work_monitor.h"

namespace terrane {

// A thread-safe cache of shared, immutable values, bounded in bytes. `Value`
// must have `size_t bytes() const`, which returns the heap memory of the value
// and its key.
//
// All shards share one byte budget, so any value of up to `max_bytes` can be
// cached. Eviction is scan-resistant: values that are read once do not evict
// values that are read repeatedly.
template <typename Key, typename Value>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit Cache(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns null if `key` is absent or still loading. Never waits for a load.
  Pointer Find(const Key& key) { return GetShard(key).Find(key); }

  // Among concurrent callers with the same `key`, one runs `load` and the
  // others wait for its result. `load` runs with no lock held and may load
  // other keys. If it returns null or throws, nothing is cached and the next
  // caller runs its own `load`. Also returns null if the WorkMonitor interrupts
  // the wait.
  Pointer GetOrLoad(const Key& key, absl::FunctionRef<Pointer()> load) {
    Shard& shard = GetShard(key);
    std::optional<Pointer> found;
    while (!(found = shard.FindOrClaim(key))) {
      if (!WorkMonitor::Block([&] { shard.WaitWhileClaimed(key); }))
        return nullptr;
    }
    if (*found) return *std::move(found);

    absl::Cleanup release_claim = [&] { shard.ReleaseClaim(key); };
    Pointer value = load();
    const size_t cost = value ? value->bytes() + Shard::kEntryBytes : 0;
    if (value && Reserve(cost, shard)) {
      shard.Insert(key, value, cost);
      std::move(release_claim).Cancel();
    }
    return value;
  }

  // Like GetOrLoad(), for a `load` that can fail. Errors are not cached.
  absl::StatusOr<Pointer> GetOrTryLoad(
      const Key& key, absl::FunctionRef<absl::StatusOr<Pointer>()> load) {
    std::optional<absl::Status> load_status;
    Pointer value = GetOrLoad(key, [&] {
      absl::StatusOr<Pointer> loaded = load();
      load_status = loaded.status();
      return std::move(loaded).value_or(nullptr);
    });
    if (value || (load_status && load_status->ok())) return value;
    return load_status ? *std::move(load_status) : InterruptedError();
  }

  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  CacheStats GetStats() {
    CacheStats stats = {.bytes = bytes(), .max_bytes = max_bytes_};
    for (Shard& shard : shards_) shard.AddStats(stats);
    return stats;
  }

 private:
  using Shard = CacheShard<Key, Value>;
  static constexpr size_t kShardCount = 32;

  Shard& GetShard(const Key& key) {
    // Select by the hash's high bits; the shard's hash table uses the low bits.
    constexpr int kShift = std::numeric_limits<size_t>::digits - 16;
    return shards_[(absl::Hash<Key>()(key) >> kShift) % kShardCount];
  }

  // Reserves `cost` bytes of the budget, evicting entries as needed. Returns
  // false if the bytes cannot be freed.
  bool Reserve(size_t cost, Shard& own_shard) {
    if (cost > max_bytes_) return false;
    size_t total = bytes_ += cost;
    for (size_t empty_shards = 0; total > max_bytes_;) {
      // Evicting from the larger of two shards keeps the shard sizes balanced.
      Shard& other = shards_[next_shard_++ % kShardCount];
      const size_t freed =
          (other.size() >= own_shard.size() ? other : own_shard).Evict();
      total = bytes_ -= freed;
      empty_shards = freed == 0 ? empty_shards + 1 : 0;
      if (empty_shards > 2 * kShardCount) {  // Other loads reserved the budget.
        bytes_ -= cost;
        return false;
      }
    }
    return true;
  }

  std::array<Shard, kShardCount> shards_;
  const size_t max_bytes_;
  std::atomic<size_t> bytes_ = 0;
  std::atomic<size_t> next_shard_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_CACHE_H_
