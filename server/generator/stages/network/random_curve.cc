#include "server/generator/stages/network/random_curve.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "server/generator/grid/field.h"

namespace terrane {
namespace {

constexpr int kSubtileBits = 8;
constexpr int64_t kSubtilesPerTile = 1 << kSubtileBits;

Point ToSubtiles(Point tile) {
  return {(tile.x * kSubtilesPerTile) + (kSubtilesPerTile / 2),
          (tile.y * kSubtilesPerTile) + (kSubtilesPerTile / 2)};
}
Point ToTiles(Point subtiles) {
  return {subtiles.x >> kSubtileBits, subtiles.y >> kSubtileBits};
}

// Applies Chaikin's corner cutting, which keeps both endpoints and stays within
// the convex hull.
std::vector<Point> SmoothCorners(const std::vector<Point>& points) {
  const auto quarter = [](Point a, Point b) {
    return Point{((3 * a.x) + b.x) >> 2, ((3 * a.y) + b.y) >> 2};
  };
  std::vector<Point> smoothed;
  smoothed.reserve(2 * points.size());
  smoothed.push_back(points.front());
  for (size_t i = 1; i < points.size(); ++i) {
    smoothed.push_back(quarter(points[i - 1], points[i]));
    smoothed.push_back(quarter(points[i], points[i - 1]));
  }
  smoothed.push_back(points.back());
  return smoothed;
}

}  // namespace

RandomCurve::RandomCurve(Point from, Point to, int32_t wander,
                         const Rect& bounds, HashRng& rng) {
  constexpr int64_t kMaxSegmentLength = 16;
  int64_t segment_count = 2;
  while (segment_count * kMaxSegmentLength <
         std::max(std::abs(to.x - from.x), std::abs(to.y - from.y)))
    segment_count *= 2;
  WorkMeter::Charge(128 + (32 * segment_count));
  control_points_.resize(segment_count + 1);
  control_points_.front() = ToSubtiles(from);
  control_points_.back() = ToSubtiles(to);
  const Point min = ToSubtiles({bounds.x, bounds.y});
  const Point max = ToSubtiles({bounds.right() - 1, bounds.bottom() - 1});
  // Midpoint displacement: each round moves the midpoint of every segment
  // perpendicular to it.
  for (int64_t half = segment_count / 2; half > 0; half /= 2) {
    for (int64_t i = half; i < segment_count; i += 2 * half) {
      const Point a = control_points_[i - half];
      const Point b = control_points_[i + half];
      const int64_t displacement = rng.NextInRange(-wander, wander);
      control_points_[i] = {
          std::clamp(
              ((a.x + b.x) >> 1) + ((a.y - b.y) * displacement / (2 * kOne)),
              min.x, max.x),
          std::clamp(
              ((a.y + b.y) >> 1) + ((b.x - a.x) * displacement / (2 * kOne)),
              min.y, max.y)};
    }
  }
}

std::vector<Point> RandomCurve::GetControlPoints() const {
  std::vector<Point> tiles(control_points_.size() - 2);
  std::transform(control_points_.begin() + 1, control_points_.end() - 1,
                 tiles.begin(), ToTiles);
  return tiles;
}

Polyline RandomCurve::ToPolyline() const {
  std::vector<Point> corners = SmoothCorners(control_points_);
  std::ranges::transform(corners, corners.begin(), ToTiles);
  return Polyline(corners);
}

}  // namespace terrane
