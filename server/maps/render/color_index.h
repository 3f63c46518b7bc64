#ifndef TERRANE_SERVER_MAPS_RENDER_COLOR_INDEX_H_
#define TERRANE_SERVER_MAPS_RENDER_COLOR_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/color.h"
#include "common/png/png_encoder.h"
#include "server/generator/grid/hash.h"

namespace terrane {

// All colors that an image can contain, or empty if there may be more than
// kMaxColors.
using Palette = std::vector<Rgb>;
inline constexpr size_t kMaxColors = PngEncoder::kMaxPaletteSize;

// Maps colors to palette indices with a perfect hash, found by trying random
// multipliers. A lookup has no branch, which would mispredict at every color
// change.
class ColorIndex {
 public:
  // `colors` must be distinct.
  explicit ColorIndex(const Palette& colors)
      : indices_(size_t{1} << kSlotBits) {
    HashRng rng(0);
    for (bool collided = true; collided;) {
      multiplier_ = rng.Next();
      for (size_t i = 0; i < colors.size(); ++i)
        indices_[GetSlot(colors[i])] = i;
      collided = false;
      for (size_t i = 0; i < colors.size(); ++i)
        collided = collided || indices_[GetSlot(colors[i])] != i;
    }
  }

  // Every color of `row` must be in the palette.
  void FindIndices(std::span<const Rgb> row,
                   uint8_t* __restrict indices) const {
    for (const Rgb& color : row) *indices++ = indices_[GetSlot(color)];
  }

 private:
  // With kMaxColors colors, about one multiplier in eight has no collision.
  static constexpr int kSlotBits = 14;

  size_t GetSlot(const Rgb& color) const {
    const uint64_t key = color.red | (color.green << 8) | (color.blue << 16);
    return (key * multiplier_) >> (64 - kSlotBits);
  }

  uint64_t multiplier_ = 0;
  std::vector<uint8_t> indices_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_RENDER_COLOR_INDEX_H_
