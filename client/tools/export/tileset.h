#ifndef TERRANE_CLIENT_TOOLS_EXPORT_TILESET_H_
#define TERRANE_CLIENT_TOOLS_EXPORT_TILESET_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// A Tiled tileset with one solid-color square for each tile type of a world.
class Tileset {
 public:
  struct Entry {
    int layer = 0;
    const v1::Tile* tile = nullptr;
  };

  // `world` must outlive the tileset. `tile_size` is in pixels.
  Tileset(const v1::World& world, int tile_size);

  // In the image's row-major order.
  const std::vector<Entry>& entries() const { return entries_; }
  // Maps each tile id of `layer` to its Tiled GID: its index in entries() plus
  // 1, or 0 for an empty cell.
  std::vector<uint32_t> ComputeGlobalIds(int layer) const;

  int tile_size() const { return tile_size_; }
  int columns() const { return columns_; }
  int width() const { return columns_ * tile_size_; }
  int height() const { return rows_ * tile_size_; }

  absl::StatusOr<std::string> EncodePng() const;

 private:
  std::vector<Entry> entries_;
  int tile_size_;
  int columns_ = 0;
  int rows_ = 0;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_EXPORT_TILESET_H_
