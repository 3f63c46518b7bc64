#include "server/maps/render/map_renderer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "common/status_macros.h"
#include "server/base/work_monitor.h"
#include "server/generator/graph/world_description.h"

namespace terrane {
namespace {

constexpr int64_t kTilesAndPixelsPerStep = 1 << 16;
constexpr int64_t kTilesAndPixelsPerCheckpoint = 1 << 12;

// The width of a block divided by its height. Wide blocks spend less of the
// generator's work on margins.
constexpr int64_t kBlockAspect = 4;

// Downsamples `rows` rows of `width` tiles into one row of cells. Each cell is
// the mean of a block that is `side` tiles wide.
void Downsample(const Rgb* tiles, int64_t width, int64_t rows, int64_t side,
                Rgb* cells) {
  if (side == 1) {
    std::copy_n(tiles, width, cells);
    return;
  }
  static_assert(kMaxTilesPerPixel * kMaxTilesPerPixel * UINT8_MAX <=
                UINT16_MAX);
  constexpr int64_t kChannels = sizeof(Rgb);
  std::array<uint16_t, (kBlockAspect * kChunkSize * kChannels) + 1> columns{};
  for (int64_t y = 0; y < rows; ++y) {
    const auto* channels =
        reinterpret_cast<const uint8_t*>(tiles + (y * width));
    for (int64_t i = 0; i < width * kChannels; ++i) columns[i] += channels[i];
  }
  const auto add_cells = [&](int64_t from, int64_t to, int64_t cell_width) {
    const auto count = static_cast<uint64_t>(cell_width * rows);
    // Multiplying by the reciprocal is exact for sums this small, and much
    // faster than division.
    const uint64_t reciprocal = ((uint64_t{1} << 32) / count) + 1;
    const auto mean = [&](uint64_t sum) {
      return static_cast<uint8_t>(((sum + (count / 2)) * reciprocal) >> 32);
    };
    for (int64_t x = from; x < to; x += cell_width) {
      // Four 16-bit lanes: red, green, blue and an unused one.
      uint64_t sums = 0;
      for (int64_t i = x; i < x + cell_width; ++i) {
        uint64_t column = 0;
        std::memcpy(&column, &columns[i * kChannels], sizeof(column));
        sums += column;
      }
      *cells++ = {mean(sums & UINT16_MAX), mean((sums >> 16) & UINT16_MAX),
                  mean((sums >> 32) & UINT16_MAX)};
    }
  };
  const int64_t remainder = width % side;
  add_cells(0, width - remainder, side);
  if (remainder > 0) add_cells(width - remainder, width, remainder);
}

}  // namespace

MapRenderer::MapRenderer(const Viewport& viewport, Painter painter,
                         Palette palette)
    : viewport_(viewport),
      painter_(std::move(painter)),
      // Downsampling produces colors outside the palette.
      palette_(viewport.tiles_per_pixel == 1 ? std::move(palette) : Palette()),
      block_height_(kChunkSize - (kChunkSize % viewport.tiles_per_pixel)),
      cells_per_row_(viewport.width() / viewport.pixels_per_tile),
      next_block_{viewport.area.x, viewport.area.y},
      band_(cells_per_row_ * (block_height_ / viewport.tiles_per_pixel)),
      row_(viewport.width()) {}

absl::Status MapRenderer::Step() {
  if (!started_) TERRANE_RETURN_IF_ERROR(StartImage());
  int64_t next_checkpoint = 0;
  for (int64_t work = 0; work < kTilesAndPixelsPerStep && !done();) {
    if (work >= next_checkpoint) {
      if (!WorkMonitor::PassCheckpoint()) return InterruptedError();
      next_checkpoint = work + kTilesAndPixelsPerCheckpoint;
    }
    if (rows_written_ < rows_painted_) {
      TERRANE_RETURN_IF_ERROR(WriteRow());
      work += viewport_.width();
    } else {
      TERRANE_RETURN_IF_ERROR(PaintBlock());
      work += kBlockAspect * block_height_ * block_height_;
    }
  }
  return absl::OkStatus();
}

absl::Status MapRenderer::StartImage() {
  using enum PngEncoder::PixelFormat;
  started_ = true;
  if (!palette_.empty()) color_index_.emplace(palette_);
  return png_.Start(viewport_.width(), viewport_.height(),
                    color_index_ ? kIndexed : kRgb, palette_);
}

absl::Status MapRenderer::PaintBlock() {
  const Rect& area = viewport_.area;
  const Rect rect =
      area.Intersect({next_block_.x, next_block_.y,
                      kBlockAspect * block_height_, block_height_});
  TERRANE_RETURN_IF_ERROR(painter_(rect, block_));

  const int64_t side = viewport_.tiles_per_pixel;
  for (int64_t y = 0; y < rect.height; y += side) {
    Downsample(
        &block_[y * rect.width], rect.width, std::min(side, rect.height - y),
        side, &band_[(y / side * cells_per_row_) + ((rect.x - area.x) / side)]);
  }

  next_block_.x = rect.right();
  if (next_block_.x == area.right()) {
    next_block_ = {area.x, rect.bottom()};
    rows_painted_ += CeilDiv(rect.height, side) * viewport_.pixels_per_tile;
  }
  return absl::OkStatus();
}

absl::Status MapRenderer::WriteRow() {
  const int64_t zoom = viewport_.pixels_per_tile;
  const int64_t band_rows = block_height_ / viewport_.tiles_per_pixel;
  const Rgb* cells = &band_[rows_written_ / zoom % band_rows * cells_per_row_];
  ++rows_written_;
  if (zoom == 1) return EncodeRow(std::span(cells, cells_per_row_));
  for (int64_t x = 0; x < cells_per_row_; ++x) {
    std::fill_n(&row_[x * zoom], zoom, cells[x]);
  }
  return EncodeRow(row_);
}

absl::Status MapRenderer::EncodeRow(std::span<const Rgb> pixels) {
  if (!color_index_) return png_.AddRow(std::as_bytes(pixels));
  row_indices_.resize(pixels.size());
  color_index_->FindIndices(pixels, row_indices_.data());
  return png_.AddRow(std::as_bytes(std::span(row_indices_)));
}

}  // namespace terrane
