#ifndef TERRANE_SERVER_GENERATOR_GRID_TILE_GRID_H_
#define TERRANE_SERVER_GENERATOR_GRID_TILE_GRID_H_

#include <cstdint>

#include "server/generator/grid/arena.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// The tile ids of one layer over a rectangle, at one or two bytes each. Rows
// are padded for the SIMD kernel.
class TileGrid {
 public:
  TileGrid(Arena& arena, const Rect& rect, int bytes_per_tile, uint16_t tile);

  void Paint(const Mask& mask, uint16_t tile);
  // Copies the rows to `out`, whose rows are `stride` bytes apart.
  void CopyTo(uint8_t* out, int64_t stride) const;

 private:
  Rect rect_;
  int bytes_per_tile_;
  int64_t stride_;  // In tiles; a multiple of kWordBits.
  uint8_t* bytes_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_TILE_GRID_H_
