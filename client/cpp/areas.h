#ifndef TERRANE_CLIENT_CPP_AREAS_H_
#define TERRANE_CLIENT_CPP_AREAS_H_

#include <cstdint>

#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/geometry.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Each argument must fit in int32.
v1::Area MakeArea(int64_t x, int64_t y, int64_t width, int64_t height);

v1::Area GetObjectArea(const v1::Object& object);

// Returns an all-zero area if `a` and `b` are disjoint.
v1::Area IntersectAreas(const v1::Area& a, const v1::Area& b);

// Converts a tile coordinate to a chunk coordinate, rounding down: tile -1 is
// in chunk -1.
int32_t ToChunkCoordinate(int64_t tile, int32_t chunk_size);

// Returns a request for the chunks that intersect `area`. The caller sets its
// `world`.
v1::GetChunksRequest MakeGetChunksRequest(const v1::World& world,
                                          const v1::Area& area);

// Returns an area of at most `width` x `height` tiles, centered on the spawn
// (or on the origin if there is none) and clamped to the world's bounds.
v1::Area AroundSpawn(const v1::World& world, int64_t width, int64_t height);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_AREAS_H_
