#include "server/store/checksum.h"

#include <xxhash.h>

#include <bit>

namespace terrane::store {

static_assert(std::endian::native == std::endian::little);

uint64_t ComputeChecksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t ComputePositionChecksum(ChunkPosition position) {
  const int32_t numbers[] = {position.x, position.y};
  return XXH3_64bits(numbers, sizeof(numbers));
}

uint64_t ComputeChunkChecksum(WorldId world, const ChunkRow& chunk) {
  const int64_t identity[] = {static_cast<int64_t>(world), chunk.position.x,
                              chunk.position.y,
                              static_cast<int64_t>(chunk.revision)};
  return ComputeChecksum(chunk.content,
                         XXH3_64bits(identity, sizeof(identity)));
}

}  // namespace terrane::store
