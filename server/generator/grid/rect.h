#ifndef TERRANE_SERVER_GENERATOR_GRID_RECT_H_
#define TERRANE_SERVER_GENERATOR_GRID_RECT_H_

#include <algorithm>
#include <compare>
#include <cstdint>
#include <utility>

namespace terrane {

// Rounds toward negative infinity, so tile -1 is in chunk -1. Requires
// `divisor` > 0.
constexpr int64_t FloorDiv(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return -FloorDiv(-value, divisor);
}

// Coordinates are 64-bit so that margins past either end of int32 do not
// overflow.
struct Point {
  int64_t x = 0;
  int64_t y = 0;

  friend constexpr auto operator<=>(const Point&, const Point&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Point& point) {
    return H::combine(std::move(state), point.x, point.y);
  }
};

enum class Axis : uint8_t { kX, kY };

// A distance in tiles beyond each side of a rectangle.
struct Margin {
  int64_t left = 0;
  int64_t top = 0;
  int64_t right = 0;
  int64_t bottom = 0;

  static constexpr Margin Uniform(int64_t tiles) {
    return Symmetric(tiles, tiles);
  }
  static constexpr Margin Symmetric(int64_t radius_x, int64_t radius_y) {
    return {.left = radius_x,
            .top = radius_y,
            .right = radius_x,
            .bottom = radius_y};
  }
  static constexpr Margin AlongAxis(Axis axis, int64_t tiles) {
    return axis == Axis::kX ? Symmetric(tiles, 0) : Symmetric(0, tiles);
  }

  friend constexpr Margin operator+(const Margin& a, const Margin& b) {
    return {.left = a.left + b.left,
            .top = a.top + b.top,
            .right = a.right + b.right,
            .bottom = a.bottom + b.bottom};
  }
  friend constexpr Margin MaxMargin(const Margin& a, const Margin& b) {
    return {.left = std::max(a.left, b.left),
            .top = std::max(a.top, b.top),
            .right = std::max(a.right, b.right),
            .bottom = std::max(a.bottom, b.bottom)};
  }
};

// x increases rightward and y downward. right() and bottom() are exclusive.
struct Rect {
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;

  static constexpr Rect FromEdges(int64_t left, int64_t top, int64_t right,
                                  int64_t bottom) {
    return {left, top, std::max<int64_t>(right - left, 0),
            std::max<int64_t>(bottom - top, 0)};
  }
  static constexpr Rect FromPoint(Point tile) { return {tile.x, tile.y, 1, 1}; }

  constexpr int64_t right() const { return x + width; }
  constexpr int64_t bottom() const { return y + height; }
  constexpr bool empty() const { return width <= 0 || height <= 0; }
  constexpr Point center() const { return {x + (width / 2), y + (height / 2)}; }

  // Returns the row-major index of `p`.
  constexpr int64_t ToIndex(Point p) const {
    return ((p.y - y) * width) + (p.x - x);
  }

  constexpr bool Contains(Point p) const {
    return p.x >= x && p.x < right() && p.y >= y && p.y < bottom();
  }
  constexpr bool Contains(const Rect& r) const {
    return r.x >= x && r.right() <= right() && r.y >= y &&
           r.bottom() <= bottom();
  }
  constexpr bool Overlaps(const Rect& r) const { return !Intersect(r).empty(); }

  constexpr Rect Intersect(const Rect& r) const {
    return FromEdges(std::max(x, r.x), std::max(y, r.y),
                     std::min(right(), r.right()),
                     std::min(bottom(), r.bottom()));
  }
  // Returns the bounding rectangle of both.
  constexpr Rect Union(const Rect& r) const {
    return FromEdges(std::min(x, r.x), std::min(y, r.y),
                     std::max(right(), r.right()),
                     std::max(bottom(), r.bottom()));
  }
  constexpr Rect Expand(const Margin& m) const {
    return FromEdges(x - m.left, y - m.top, right() + m.right,
                     bottom() + m.bottom);
  }
  constexpr Rect Expand(int64_t tiles) const {
    return Expand(Margin::Uniform(tiles));
  }
  constexpr Rect Translate(int64_t dx, int64_t dy) const {
    return {x + dx, y + dy, width, height};
  }

  friend constexpr bool operator==(const Rect&, const Rect&) = default;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_RECT_H_
