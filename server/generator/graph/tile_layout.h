#ifndef TERRANE_SERVER_GENERATOR_GRAPH_TILE_LAYOUT_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_TILE_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <mdspan>
#include <span>

#include "common/tile_encoding.h"
#include "server/generator/graph/world_description.h"
#include "server/generator/grid/rect.h"

// The layout of the uncompressed tiles of a rectangle, as in Area::tiles and in
// a chunk: the layers in order, each row-major, with each tile id encoded as in
// common/tile_encoding.h.

namespace terrane {

inline size_t GetTilesPerChunk(const WorldDescription& description) {
  return static_cast<size_t>(description.chunk_width) *
         description.chunk_height;
}

// Returns the byte offset of layer number `layer` in the tiles of `rect`.
inline size_t GetLayerOffset(const WorldDescription& description,
                             const Rect& rect, size_t layer) {
  int64_t bytes_per_position = 0;
  for (size_t i = 0; i < layer; ++i)
    bytes_per_position += description.layers[i].bytes_per_tile;
  return bytes_per_position * rect.width * rect.height;
}

// Returns the size in bytes of all layers of `rect`.
inline size_t GetTileDataSize(const WorldDescription& description,
                              const Rect& rect) {
  return GetLayerOffset(description, rect, description.layers.size());
}

// Returns the byte offset of `tile` of a layer in the tiles of `rect`.
inline size_t GetTileOffset(const WorldDescription& description,
                            const Rect& rect, size_t layer, Point tile) {
  return GetLayerOffset(description, rect, layer) +
         (rect.ToIndex(tile) * description.layers[layer].bytes_per_tile);
}

// A non-owning view of one layer, addressed by world coordinates. `Byte` is
// char or uint8_t, and const for a read-only view.
template <typename Byte>
class LayerView {
 public:
  // `tiles` points to all layers of `rect`.
  LayerView(const WorldDescription& description, const Rect& rect, size_t layer,
            Byte* tiles)
      : origin_{rect.x, rect.y},
        bytes_(tiles + GetLayerOffset(description, rect, layer), rect.height,
               rect.width, description.layers[layer].bytes_per_tile) {}

  int bytes_per_tile() const { return static_cast<int>(bytes_.extent(2)); }
  int64_t bytes_per_row() const { return bytes_.stride(0); }
  std::span<Byte> bytes() const {
    return {bytes_.data_handle(), bytes_.size()};
  }

  // In all three methods, `tile` must be inside the rectangle.
  Byte* GetAddress(Point tile) const {
    return &bytes_[tile.y - origin_.y, tile.x - origin_.x, 0];
  }
  uint16_t GetTile(Point tile) const {
    return ReadTile(GetAddress(tile), bytes_per_tile());
  }
  void SetTile(Point tile, uint16_t id) const {
    WriteTile(id, GetAddress(tile), bytes_per_tile());
  }

 private:
  Point origin_;
  // Indexed by [row, column, byte].
  std::mdspan<Byte, std::dextents<int64_t, 3>> bytes_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_TILE_LAYOUT_H_
