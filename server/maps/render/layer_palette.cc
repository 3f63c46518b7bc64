#include "server/maps/render/layer_palette.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/tile_encoding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/maps/render/layer_palette.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

// Paints as many full vectors of `tiles` as fit, and returns the number of
// tiles painted.
size_t PaintPages([[maybe_unused]] std::span<const LayerPalette::Page> pages,
                  [[maybe_unused]] const uint8_t* tiles,
                  [[maybe_unused]] std::span<Rgb> colors) {
  size_t painted_count = 0;
#if HWY_TARGET != HWY_SCALAR
  const Tag<uint8_t> d;
  for (; painted_count + hn::Lanes(d) <= colors.size();
       painted_count += hn::Lanes(d)) {
    auto* const pixels = reinterpret_cast<uint8_t*>(&colors[painted_count]);
    const Vec<uint8_t> ids = hn::LoadU(d, tiles + painted_count);
    const auto look_up = [&](const auto& table) HWY_ATTR {
      return hn::TableLookupBytes(hn::LoadDup128(d, table.data()),
                                  hn::And(ids, hn::Set(d, 15)));
    };
    Vec<uint8_t> red;
    Vec<uint8_t> green;
    Vec<uint8_t> blue;
    hn::LoadInterleaved3(d, pixels, red, green, blue);
    uint8_t page_index = 0;
    for (const LayerPalette::Page& page : pages) {
      const auto is_opaque =
          hn::And(hn::Eq(hn::ShiftRight<4>(ids), hn::Set(d, page_index++)),
                  hn::MaskFromVec(look_up(page.alpha)));
      red = hn::IfThenElse(is_opaque, look_up(page.red), red);
      green = hn::IfThenElse(is_opaque, look_up(page.green), green);
      blue = hn::IfThenElse(is_opaque, look_up(page.blue), blue);
    }
    hn::StoreInterleaved3(red, green, blue, d, pixels);
  }
#endif
  return painted_count;
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(PaintPages);

LayerPalette::LayerPalette(int bytes_per_tile, std::vector<Rgba> by_id)
    : bytes_per_tile_(bytes_per_tile), by_id_(std::move(by_id)) {
  const auto translucent = [](const Rgba& color) {
    return color.alpha != 0 && color.alpha != UINT8_MAX;
  };
  if (bytes_per_tile_ > 1 || std::ranges::any_of(by_id_, translucent)) return;
  for (size_t id = 0; id < by_id_.size(); ++id) {
    const auto [rgb, alpha] = by_id_[id];
    if (alpha == 0) continue;
    pages_.resize((id / 16) + 1);
    Page& page = pages_.back();
    page.red[id % 16] = rgb.red;
    page.green[id % 16] = rgb.green;
    page.blue[id % 16] = rgb.blue;
    page.alpha[id % 16] = alpha;
  }
}

const uint8_t* LayerPalette::Paint(const uint8_t* tiles,
                                   std::span<Rgb> colors) const {
  const size_t painted_count =
      pages_.empty() ? 0
                     : HWY_DYNAMIC_DISPATCH(PaintPages)(pages_, tiles, colors);
  tiles += painted_count;
  // Copy the members to locals, because a byte store could alias them.
  const Rgba* const by_id = by_id_.data();
  const int bytes = bytes_per_tile_;
  for (Rgb& color : colors.subspan(painted_count)) {
    by_id[ReadTile(tiles, bytes)].BlendOver(color);
    tiles += bytes;
  }
  return tiles;
}

}  // namespace terrane
#endif  // HWY_ONCE
