#ifndef TERRANE_SERVER_MAPS_RENDER_MAP_RENDERER_H_
#define TERRANE_SERVER_MAPS_RENDER_MAP_RENDERER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/color.h"
#include "common/png/png_encoder.h"
#include "server/generator/grid/rect.h"
#include "server/maps/render/color_index.h"
#include "server/maps/render/painters.h"
#include "server/maps/render/viewport.h"

namespace terrane {

// Renders a PNG incrementally, so that its thread can run other tasks between
// steps.
//
// It paints a horizontal band of tiles block by block, and then encodes the
// band. The band is stored as cells: a cell is one tile or, when zoomed out,
// the square of tiles of one pixel.
class MapRenderer {
 public:
  // `viewport` must be valid. If `palette` has all colors of `painter`, the PNG
  // is indexed, which halves the compression time.
  MapRenderer(const Viewport& viewport, Painter painter, Palette palette = {});

  bool done() const { return rows_written_ == viewport_.height(); }
  // Does about a millisecond of work. After InterruptedError(), another call
  // resumes the work. Do not call it again after any other error.
  absl::Status Step();
  std::string ReleasePng() { return png_.TakeFile(); }

 private:
  absl::Status StartImage();
  absl::Status PaintBlock();
  absl::Status WriteRow();
  absl::Status EncodeRow(std::span<const Rgb> pixels);

  Viewport viewport_;
  Painter painter_;
  Palette palette_;
  std::optional<ColorIndex> color_index_;  // Set if the PNG is indexed.
  PngEncoder png_;
  bool started_ = false;
  int64_t block_height_;  // In tiles; a multiple of the cell size.
  int64_t cells_per_row_;
  Point next_block_;  // In tiles.
  int64_t rows_written_ = 0;
  int64_t rows_painted_ = 0;  // Pixel rows of the completed bands.
  std::vector<Rgb> block_;
  std::vector<Rgb> band_;
  std::vector<Rgb> row_;
  std::vector<uint8_t> row_indices_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_RENDER_MAP_RENDERER_H_
