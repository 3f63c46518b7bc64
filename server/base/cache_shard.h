#ifndef TERRANE_SERVER_BASE_CACHE_SHARD_H_
#define TERRANE_SERVER_BASE_CACHE_SHARD_H_

#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/base/optimization.h"
#include "absl/container/node_hash_map.h"
#include "absl/hash/hash.h"
#include "server/base/cache_stats.h"
#include "server/base/mutex.h"

namespace terrane {

// One independently locked shard of a Cache, with S3-FIFO eviction. A new entry
// enters the small queue. It moves to the main queue if it is hit there, or if
// it is loaded again soon after its eviction (a ghost hit). A sequential scan
// therefore evicts only from the small queue.
template <typename Key, typename Value>
class alignas(ABSL_CACHELINE_SIZE) CacheShard {
 public:
  using Pointer = std::shared_ptr<const Value>;

 private:
  struct CacheEntry {
    Pointer value;  // Null while claimed; not yet in a queue.
    size_t cost = 0;
    uint8_t frequency = 0;
  };
  using Node = std::pair<const Key, CacheEntry>;

 public:
  // The overhead of an entry: the node; its slots in the hash table, a queue
  // and `ghosts_`, including unused capacity; the shared_ptr control block; and
  // malloc's headers.
  static constexpr size_t kEntryBytes = sizeof(Node) + 40 + 16 + 48;

  size_t size() const { return size_.load(std::memory_order_relaxed); }

  Pointer Find(const Key& key) {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : RecordHit(found->second);
  }

  // Returns null if the caller now has the claim, in which case it must call
  // Insert() or ReleaseClaim(). Returns nullopt if another thread still has the
  // claim after about the time that a chunk takes to load.
  std::optional<Pointer> FindOrClaim(const Key& key) {
    constexpr std::chrono::microseconds kTimeout(200);
    MutexLock lock(mutex_);
    for (bool has_waited = false;; has_waited = true) {
      const auto [found, claimed] = entries_.try_emplace(key);
      if (claimed) {
        ++loads_;
        return Pointer();
      }
      if (found->second.value) return RecordHit(found->second);
      if (has_waited) return std::nullopt;
      lock.WaitFor(claim_released_, kTimeout);
    }
  }

  void WaitWhileClaimed(const Key& key) {
    MutexLock lock(mutex_);
    for (auto found = entries_.find(key);
         found != entries_.end() && !found->second.value;
         found = entries_.find(key))
      lock.Wait(claim_released_);
  }

  void Insert(const Key& key, Pointer value, size_t cost) {
    const MutexLock lock(mutex_);
    Node& node = *entries_.find(key);
    node.second = {.value = std::move(value), .cost = cost};
    if (++size_ > ghosts_.size()) ghosts_.resize(std::bit_ceil(size()));
    const size_t hash = absl::Hash<Key>()(key);
    (GetGhostSlot(hash) == ComputeGhostTag(hash) ? main_queue_ : small_queue_)
        .push_back(&node);
    claim_released_.notify_all();
  }

  void ReleaseClaim(const Key& key) {
    const MutexLock lock(mutex_);
    entries_.erase(key);
    claim_released_.notify_all();
  }

  void AddStats(CacheStats& stats) {
    const MutexLock lock(mutex_);
    stats.hits += hits_;
    stats.loads += loads_;
  }

  // Evicts one entry and returns its cost, or 0 if the shard is empty.
  size_t Evict() {
    Pointer destroyed_after_unlock;
    const MutexLock lock(mutex_);
    while (size() > 0) {
      const bool from_small_queue =
          small_queue_.size() * kSmallQueueRatio >= size();
      std::deque<Node*>& queue = from_small_queue ? small_queue_ : main_queue_;
      Node* const node = queue.front();
      queue.pop_front();
      auto& [key, entry] = *node;
      if (entry.frequency > 0) {
        --entry.frequency;
        main_queue_.push_back(node);
        continue;
      }
      const size_t hash = absl::Hash<Key>()(key);
      if (from_small_queue) GetGhostSlot(hash) = ComputeGhostTag(hash);
      destroyed_after_unlock = std::move(entry.value);
      const size_t cost = entry.cost;
      entries_.erase(entries_.find(key));
      --size_;
      PrefetchVictims(queue);
      return cost;
    }
    return 0;
  }

 private:
  static constexpr size_t kSmallQueueRatio = 6;
  static constexpr uint8_t kMaxFrequency = 3;

  Pointer RecordHit(CacheEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    ++hits_;
    if (entry.frequency < kMaxFrequency) ++entry.frequency;
    return entry.value;
  }

  // Eviction candidates are not in the CPU cache, so each dereference would
  // miss. Prefetch the next two in a pipeline: the node of the second, and the
  // memory that the first points to.
  void PrefetchVictims(const std::deque<Node*>& queue)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (queue.size() < 2) return;
    const auto& [key, entry] = *queue[0];
    entries_.prefetch(key);
    __builtin_prefetch(&GetGhostSlot(absl::Hash<Key>()(key)));
    __builtin_prefetch(entry.value.get());
    __builtin_prefetch(&queue[1]->first);
    __builtin_prefetch(&queue[1]->second.frequency);
  }

  static uint32_t ComputeGhostTag(size_t hash) { return (hash >> 24) | 1; }
  uint32_t& GetGhostSlot(size_t hash) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return ghosts_[hash & (ghosts_.size() - 1)];
  }

  Mutex mutex_;
  uint64_t hits_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t loads_ ABSL_GUARDED_BY(mutex_) = 0;
  std::condition_variable claim_released_;
  absl::node_hash_map<Key, CacheEntry> entries_ ABSL_GUARDED_BY(mutex_);
  std::deque<Node*> small_queue_ ABSL_GUARDED_BY(mutex_);
  std::deque<Node*> main_queue_ ABSL_GUARDED_BY(mutex_);
  // Hash tags of the keys recently evicted from `small_queue_`. Direct-mapped:
  // a newer tag overwrites an older one.
  std::vector<uint32_t> ghosts_ ABSL_GUARDED_BY(mutex_);
  std::atomic<size_t> size_ = 0;  // Of both queues. Written under `mutex_`.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_CACHE_SHARD_H_
