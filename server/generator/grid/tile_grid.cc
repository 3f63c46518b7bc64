#include "server/generator/grid/tile_grid.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/generator/grid/tile_grid.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void PaintAs(const Mask& mask, const Rect rect, uint16_t tile,
                        T* tiles, int64_t stride) {
  const Tag<T> d;
  const Vec<T> tile_ids = hn::Set(d, static_cast<T>(tile));
  for (int64_t x = 0; x < rect.width; x += kWordBits) {
    const Mask::Strip strip = mask.GetStrip(rect.x + x, rect.y);
    for (int64_t row = 0; row < rect.height; ++row) {
      const uint64_t word = strip[row];
      T* out = tiles + (row * stride) + x;
      for (int64_t i = 0; i < kWordBits; i += GetLaneCount<T>()) {
        hn::Store(hn::IfThenElse(MakeLaneMask<T>(word >> i), tile_ids,
                                 hn::Load(d, out + i)),
                  d, out + i);
      }
    }
  }
}

void PaintTiles(const Mask& mask, const Rect& rect, uint16_t tile,
                int bytes_per_tile, uint8_t* bytes, int64_t stride) {
  if (bytes_per_tile == 1) {
    PaintAs(mask, rect, tile, bytes, stride);
  } else {
    PaintAs(mask, rect, tile, reinterpret_cast<uint16_t*>(bytes), stride);
  }
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(PaintTiles);

TileGrid::TileGrid(Arena& arena, const Rect& rect, int bytes_per_tile,
                   uint16_t tile)
    : rect_(rect),
      bytes_per_tile_(bytes_per_tile),
      stride_(CeilDiv(rect.width, kWordBits) * kWordBits),
      bytes_(arena.Allocate<uint8_t>(stride_ * rect.height * bytes_per_tile)) {
  WorkMeter::Charge(stride_ * rect.height / 16);
  if (bytes_per_tile == 1) {
    std::memset(bytes_, tile, stride_ * rect.height);
  } else {
    std::fill_n(reinterpret_cast<uint16_t*>(bytes_), stride_ * rect.height,
                tile);
  }
}

void TileGrid::Paint(const Mask& mask, uint16_t tile) {
  mask.CheckCovers(rect_);
  if (mask.empty()) return;
  WorkMeter::Charge(stride_ * rect_.height / 16);
  HWY_DYNAMIC_DISPATCH(PaintTiles)(mask, rect_, tile, bytes_per_tile_, bytes_,
                                   stride_);
}

void TileGrid::CopyTo(uint8_t* out, int64_t stride) const {
  const int64_t row_bytes = rect_.width * bytes_per_tile_;
  if (stride == row_bytes && stride_ == rect_.width) {
    std::memcpy(out, bytes_, row_bytes * rect_.height);
    return;
  }
  for (int64_t row = 0; row < rect_.height; ++row) {
    std::memcpy(out + (row * stride),
                bytes_ + (row * stride_ * bytes_per_tile_), row_bytes);
  }
}

}  // namespace terrane
#endif  // HWY_ONCE
