#ifndef TERRANE_SERVER_CHUNKS_CHUNK_CACHE_H_
#define TERRANE_SERVER_CHUNKS_CHUNK_CACHE_H_

#include <atomic>
#include <cstdint>
#include <utility>

#include "server/base/cache.h"
#include "server/chunks/encoded_chunk.h"
#include "terrane/v1/chunk.pb.h"

namespace terrane {

// Determines a chunk's bytes completely, so a cache entry never becomes stale.
struct ChunkKey {
  Digest digest;
  uint64_t seed = 0;
  // Both are 0 for an unedited chunk. For an edited one, the cached chunk is at
  // least as new as `revision` of the saved world.
  uint64_t saved_world_key = 0;
  uint64_t revision = 0;
  int32_t x = 0;
  int32_t y = 0;
  v1::Encoding encoding = v1::ENCODING_ZSTD;

  friend bool operator==(const ChunkKey&, const ChunkKey&) = default;

  template <typename H>
  friend H AbslHashValue(H state, const ChunkKey& key) {
    return H::combine(std::move(state), key.digest,
                      key.seed ^ key.saved_world_key, key.revision, key.x,
                      key.y, key.encoding);
  }
};

struct ChunkCache : Cache<ChunkKey, EncodedChunk> {
  using Cache::Cache;

  // The number of cache loads from the generator and from the store. The
  // callers that load chunks increment them.
  std::atomic<uint64_t> generated_count = 0;
  std::atomic<uint64_t> stored_count = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_CHUNKS_CHUNK_CACHE_H_
