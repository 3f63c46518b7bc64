#include "client/tools/export/tileset.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "common/color.h"
#include "common/format.h"
#include "common/png/png_encoder.h"
#include "common/status_macros.h"

namespace terrane::client {
namespace {

constexpr int64_t kMaxSheetPixels = int64_t{1} << 25;

// Whether `tile` is exported as Tiled's empty cell.
bool IsEmptyTile(const v1::Tile& tile) {
  return tile.id() == 0 && tile.color().empty() && !tile.solid() &&
         tile.properties().fields().empty();
}

Rgba GetTileColor(const Tileset::Entry& entry) {
  const Rgba color = ParseColor(entry.tile->color()).value_or(Rgba());
  if (entry.layer > 0) return color;
  // RenderMap blends the bottom layer over black; a Tiled map has no backdrop.
  Rgba opaque = {.alpha = UINT8_MAX};
  color.BlendOver(opaque.rgb);
  return opaque;
}

}  // namespace

Tileset::Tileset(const v1::World& world, int tile_size)
    : tile_size_(tile_size) {
  for (int layer = 0; layer < world.layers_size(); ++layer) {
    for (const v1::Tile& tile : world.layers(layer).tiles()) {
      if (layer == 0 || !IsEmptyTile(tile)) entries_.push_back({layer, &tile});
    }
  }
  const int count = std::max(static_cast<int>(entries_.size()), 1);
  columns_ = static_cast<int>(std::ceil(std::sqrt(count)));
  rows_ = (count + columns_ - 1) / columns_;
}

std::vector<uint32_t> Tileset::ComputeGlobalIds(int layer) const {
  std::vector<uint32_t> by_id(UINT16_MAX + 1);
  for (uint32_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].layer == layer)
      by_id[static_cast<uint16_t>(entries_[index].tile->id())] = index + 1;
  }
  return by_id;
}

absl::StatusOr<std::string> Tileset::EncodePng() const {
  if (int64_t{width()} * height() > kMaxSheetPixels) {
    return absl::InvalidArgumentError(
        Format("the tileset would be {}x{} pixels; the limit is {} "
               "pixels, so use a smaller --tile-size",
               width(), height(), kMaxSheetPixels));
  }
  PngEncoder png;
  TERRANE_RETURN_IF_ERROR(
      png.Start(width(), height(), PngEncoder::PixelFormat::kRgba));
  for (const auto& row_entries : entries_ | std::views::chunk(columns_)) {
    std::vector<Rgba> pixels;
    for (const Entry& entry : row_entries)
      pixels.insert(pixels.end(), tile_size_, GetTileColor(entry));
    pixels.resize(width());
    for (int y = 0; y < tile_size_; ++y)
      TERRANE_RETURN_IF_ERROR(png.AddRow(std::as_bytes(std::span(pixels))));
  }
  return png.TakeFile();
}

}  // namespace terrane::client
