#ifndef TERRANE_SERVER_STORE_CHECKSUM_H_
#define TERRANE_SERVER_STORE_CHECKSUM_H_

#include <cstdint>
#include <string_view>

#include "server/store/store.h"

// These functions are part of the stored format and must never change.
namespace terrane::store {

// XXH3, 64 bits.
uint64_t ComputeChecksum(std::string_view bytes, uint64_t seed);

uint64_t ComputePositionChecksum(ChunkPosition position);

// Covers `world`, the position and the revision as well as the content, so it
// also detects an intact row stored under the wrong key.
uint64_t ComputeChunkChecksum(WorldId world, const ChunkRow& chunk);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_CHECKSUM_H_
