#ifndef TERRANE_SERVER_GENERATOR_GRID_POLYLINE_H_
#define TERRANE_SERVER_GENERATOR_GRID_POLYLINE_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// A chain of line segments, rasterized one tile wide and 4-connected. It uses a
// small fraction of the memory of its mask.
class Polyline {
 public:
  // Requires at least two `vertices`, whose bounding box is at most 65,536
  // tiles per side.
  explicit Polyline(std::span<const Point> vertices);

  const Rect& rect() const { return rect_; }
  int64_t vertex_count() const { return std::ssize(vertices_); }
  size_t bytes() const { return vertices_.capacity() * sizeof(Offset); }

  // Sets the line's tiles that are inside `target`.
  void Draw(const MutableMask& target) const;

 private:
  struct Offset {
    uint16_t x;
    uint16_t y;
  };

  Rect rect_;
  std::vector<Offset> vertices_;  // Relative to the top left of `rect_`.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_POLYLINE_H_
