#ifndef TERRANE_SERVER_MAPS_RENDER_LAYER_PALETTE_H_
#define TERRANE_SERVER_MAPS_RENDER_LAYER_PALETTE_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/color.h"

namespace terrane {

// The color of each tile id of a layer.
class LayerPalette {
 public:
  // `by_id` must have a color for every id that fits in `bytes_per_tile`.
  LayerPalette(int bytes_per_tile, std::vector<Rgba> by_id);

  // Composites the color of each of `tiles` over the corresponding element of
  // `colors`. Returns the end of the layer's tiles, where the next layer
  // starts.
  const uint8_t* Paint(const uint8_t* tiles, std::span<Rgb> colors) const;

  // The colors of 16 consecutive ids as SIMD lookup tables. Each is opaque or
  // transparent.
  struct alignas(16) Page {
    std::array<uint8_t, 16> red, green, blue, alpha;
  };

 private:
  int bytes_per_tile_;
  std::vector<Rgba> by_id_;
  std::vector<Page> pages_;  // Empty for 2-byte ids or translucent colors.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_RENDER_LAYER_PALETTE_H_
