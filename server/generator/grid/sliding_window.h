#ifndef TERRANE_SERVER_GENERATOR_GRID_SLIDING_WINDOW_H_
#define TERRANE_SERVER_GENERATOR_GRID_SLIDING_WINDOW_H_

#include <algorithm>
#include <cstdint>

#include "server/generator/grid/rect.h"

namespace terrane {

// Reduces the tiles within `radius_x` columns and `radius_y` rows of each tile
// of `rect`, doubling the window size at each step. The windows overlap, so
// `reduce(rect, a, b)` must be idempotent, like OR and max.
template <typename Grid, typename Reduce>
Grid ReduceSlidingWindow(const Rect& rect, Grid grid, int64_t radius_x,
                         int64_t radius_y, const Reduce& reduce) {
  Rect valid = rect.Expand(Margin::Symmetric(radius_x, radius_y));
  while (valid.width > rect.width) {
    const int64_t window = rect.width + (2 * radius_x) + 1 - valid.width;
    const int64_t step = std::min(window, valid.width - rect.width);
    valid.width -= step;
    grid = reduce(valid, grid, grid.Translate(-step, 0));
  }
  while (valid.height > rect.height) {
    const int64_t window = rect.height + (2 * radius_y) + 1 - valid.height;
    const int64_t step = std::min(window, valid.height - rect.height);
    valid.height -= step;
    grid = reduce(valid, grid, grid.Translate(0, -step));
  }
  // Each tile holds the window whose top-left corner it is, so center the
  // windows.
  return grid.Translate(radius_x, radius_y);
}

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_SLIDING_WINDOW_H_
