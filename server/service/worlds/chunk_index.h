#ifndef TERRANE_SERVER_SERVICE_WORLDS_CHUNK_INDEX_H_
#define TERRANE_SERVER_SERVICE_WORLDS_CHUNK_INDEX_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "absl/base/optimization.h"
#include "absl/container/flat_hash_map.h"
#include "server/base/mutex.h"
#include "server/store/store.h"

namespace terrane {

// Records which chunks of a saved world have been edited, so that unedited
// chunks need no store read. Thread-safe.
//
// A chunk's indexed revision is 0 if it is unedited, and otherwise a world
// revision since which it has not changed. Most chunks need only one bit, in a
// table that fits in the CPU cache.
class ChunkIndex {
 public:
  // `initial_revision` is the indexed revision of the edited chunks that have
  // not changed since the world was opened.
  explicit ChunkIndex(uint64_t initial_revision)
      : initial_revision_(initial_revision) {}

  uint64_t GetRevision(store::ChunkPosition chunk) const;
  void SetRevision(store::ChunkPosition chunk, uint64_t revision);

  size_t bytes() const;

 private:
  // Bitmaps of 8x8 chunks. A chunk in `has_own_revision` has an entry in
  // `Shard::revisions`.
  struct Block {
    uint64_t edited = 0;
    uint64_t has_own_revision = 0;
  };
  struct alignas(ABSL_CACHELINE_SIZE) Shard {
    // Identifies the shard's content uniquely in this process; 0 if it is
    // empty.
    std::atomic<uint64_t> version = 0;
    mutable Mutex mutex;
    absl::flat_hash_map<store::ChunkPosition, Block> blocks
        ABSL_GUARDED_BY(mutex);
    absl::flat_hash_map<store::ChunkPosition, uint64_t> revisions
        ABSL_GUARDED_BY(mutex);
  };
  static constexpr size_t kShardCount = 64;
  struct Address;

  const uint64_t initial_revision_;
  std::array<Shard, kShardCount> shards_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_CHUNK_INDEX_H_
