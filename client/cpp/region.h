#ifndef TERRANE_CLIENT_CPP_REGION_H_
#define TERRANE_CLIENT_CPP_REGION_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/geometry.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

inline constexpr int64_t kMaxRegionTiles = int64_t{1} << 26;

// The decompressed contents of a rectangle of tiles.
struct Region {
  v1::Area area;
  // For each of World.layers, the tile ids in row-major order.
  std::vector<std::vector<uint16_t>> layers;
  // Each object that overlaps the area, once, in order of id.
  std::vector<v1::Object> objects;

  // These take world coordinates, which must be inside `area`.
  int64_t GetIndex(int64_t x, int64_t y) const {
    return ((y - area.y()) * area.width()) + (x - area.x());
  }
  uint16_t At(int layer, int64_t x, int64_t y) const {
    return layers[layer][GetIndex(x, y)];
  }
};

// Returns DATA_LOSS if `chunk` is corrupt or its size does not match `world`.
absl::StatusOr<Region> DecompressChunk(const v1::World& world,
                                       const v1::Chunk& chunk);

// The inverse of DecompressChunk(), for a region that is exactly one chunk. The
// result has no hash or revision.
v1::Chunk CompressChunk(const v1::World& world, const Region& region);

// Returns INVALID_ARGUMENT unless `area` has 1 to kMaxRegionTiles tiles.
absl::Status CheckRegionSize(const v1::Area& area);

// Fetches the chunks that intersect `area` and merges them. `world` must
// describe `ref`. `on_chunk` is called as each chunk arrives.
absl::StatusOr<Region> ReadRegion(
    const Client& client, const v1::WorldRef& ref, const v1::World& world,
    const v1::Area& area, absl::FunctionRef<void()> on_chunk = [] {},
    Client::Timeout timeout = Client::kNoTimeout);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_REGION_H_
