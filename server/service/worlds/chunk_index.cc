#include "server/service/worlds/chunk_index.h"

namespace terrane {

struct ChunkIndex::Address {
  explicit Address(store::ChunkPosition chunk)
      : block{chunk.x >> 3, chunk.y >> 3},
        bit(uint64_t{1} << (((chunk.y & 7) << 3) | (chunk.x & 7))),
        shard((static_cast<size_t>(block.x) +
               (static_cast<size_t>(block.y) * 7)) %
              kShardCount) {}

  store::ChunkPosition block;
  uint64_t bit;
  size_t shard;
};

uint64_t ChunkIndex::GetRevision(store::ChunkPosition chunk) const {
  // Consecutive reads usually fall in one block, so a thread-local copy of the
  // last block avoids the lock.
  struct CachedBlock {
    uint64_t version = 0;
    store::ChunkPosition position;
    Block block;
  };
  thread_local CachedBlock cached;

  const Address address(chunk);
  const Shard& shard = shards_[address.shard];
  const uint64_t version = shard.version;
  if (version == 0) return 0;
  if (version != cached.version || address.block != cached.position) {
    const MutexLock lock(shard.mutex);
    const auto found = shard.blocks.find(address.block);
    cached = {shard.version, address.block,
              found == shard.blocks.end() ? Block() : found->second};
  }
  if ((cached.block.edited & address.bit) == 0) return 0;
  if ((cached.block.has_own_revision & address.bit) == 0)
    return initial_revision_;
  const MutexLock lock(shard.mutex);
  return shard.revisions.at(chunk);
}

void ChunkIndex::SetRevision(store::ChunkPosition chunk, uint64_t revision) {
  static std::atomic<uint64_t> version_counter = 0;
  const Address address(chunk);
  Shard& shard = shards_[address.shard];
  const MutexLock lock(shard.mutex);
  shard.version = ++version_counter;
  Block& block = shard.blocks[address.block];
  block.edited |= address.bit;
  if (revision == initial_revision_) return;
  block.has_own_revision |= address.bit;
  shard.revisions[chunk] = revision;
}

size_t ChunkIndex::bytes() const {
  const auto get_table_bytes = [](const auto& table) {
    return table.capacity() * (sizeof(*table.begin()) + 1);
  };
  size_t total = sizeof(*this);
  for (const Shard& shard : shards_) {
    const MutexLock lock(shard.mutex);
    total += get_table_bytes(shard.blocks) + get_table_bytes(shard.revisions);
  }
  return total;
}

}  // namespace terrane
