#include "server/generator/grid/polyline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "common/check.h"

namespace terrane {
namespace {

// Visits the tiles of a 4-connected Bresenham line from `current` to `to`.
template <typename Visit>
void RasterizeSegment(Point current, Point to, Visit visit) {
  const int64_t dx = std::abs(to.x - current.x);
  const int64_t dy = std::abs(to.y - current.y);
  const Point sign = {to.x < current.x ? -1 : 1, to.y < current.y ? -1 : 1};
  int64_t error = dy - dx;
  visit(current);
  for (int64_t remaining = dx + dy; remaining > 0; --remaining) {
    const auto horizontal = static_cast<int64_t>(error < 0);
    current = {current.x + (horizontal * sign.x),
               current.y + ((1 - horizontal) * sign.y)};
    error += 2 * ((horizontal * (dy + dx)) - dx);
    visit(current);
  }
}

}  // namespace

Polyline::Polyline(std::span<const Point> vertices)
    : rect_(Rect::FromPoint(vertices[0])) {
  for (const Point vertex : vertices)
    rect_ = rect_.Union(Rect::FromPoint(vertex));
  TERRANE_CHECK(std::max(rect_.width, rect_.height) <= UINT16_MAX + 1,
                "a polyline spans more than 65536 tiles");
  vertices_.reserve(vertices.size());
  for (const Point vertex : vertices) {
    vertices_.push_back({static_cast<uint16_t>(vertex.x - rect_.x),
                         static_cast<uint16_t>(vertex.y - rect_.y)});
  }
}

void Polyline::Draw(const MutableMask& target) const {
  WorkMeter::Charge(32 * vertex_count());
  // Use a local copy, so that the compiler knows that the stores cannot alias
  // it.
  const MutableMask local = target;
  const Rect& clip = local.rect();
  const auto vertex = [&](size_t i) {
    return Point{rect_.x + vertices_[i].x, rect_.y + vertices_[i].y};
  };
  for (size_t i = 1; i < vertices_.size(); ++i) {
    const Point from = vertex(i - 1);
    const Point to = vertex(i);
    const Rect segment = Rect::FromPoint(from).Union(Rect::FromPoint(to));
    if (clip.Contains(segment)) {
      RasterizeSegment(from, to, [&](Point tile) { local.Set(tile); });
    } else if (clip.Overlaps(segment)) {
      RasterizeSegment(from, to, [&](Point tile) {
        if (clip.Contains(tile)) local.Set(tile);
      });
    }
  }
}

}  // namespace terrane
