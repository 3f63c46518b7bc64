#include "server/generator/grid/polyline.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask.h"
#include "tests/support/reference_grid.h"

namespace terrane {
namespace {

ReferenceGrid Rasterize(const Polyline& line, const Rect& window) {
  Bitmap bitmap(window);
  line.Draw(bitmap.mutable_mask());
  return {window, [&](Point tile) { return bitmap.mask().At(tile); }};
}

// Two rounds in three are at an end of int32. Odd rounds use a tiny area, to
// produce vertical, horizontal and zero-length segments.
std::vector<Point> MakeRandomVertices(int round, int64_t count, HashRng& rng) {
  constexpr int64_t kStarts[] = {-70, INT32_MIN, INT32_MAX - 150};
  const int64_t start = kStarts[round % 3];
  const int64_t end = start + (round % 2 == 0 ? 150 : 3);
  std::vector<Point> vertices(count);
  for (Point& vertex : vertices)
    vertex = {rng.NextInRange(start, end), rng.NextInRange(start, end)};
  return vertices;
}

TEST(Polyline, IsConnectedAndContainsItsVertices) {
  HashRng rng(1);
  for (int round = 0; round < 60; ++round) {
    const std::vector<Point> vertices = MakeRandomVertices(round, 7, rng);
    const Polyline line(vertices);
    const ReferenceGrid tiles = Rasterize(line, line.rect().Expand(2));
    for (const Point vertex : vertices) EXPECT_EQ(tiles(vertex), 1) << round;
    EXPECT_EQ(FindComponents(tiles).size(), 1) << round;
    EXPECT_EQ(Rasterize(line, line.rect()).Count(), tiles.Count()) << round;
  }
}

TEST(Polyline, ClippedDrawsMatchFullDraw) {
  HashRng rng(2);
  for (int round = 0; round < 60; ++round) {
    const Polyline line(MakeRandomVertices(round, 7, rng));
    const ReferenceGrid full = Rasterize(line, line.rect());
    const Rect area = line.rect().Expand(rng.NextInRange(0, 9));
    const Point side = {rng.NextInRange(1, 70), rng.NextInRange(1, 20)};
    for (int64_t y = area.y; y < area.bottom(); y += side.y) {
      for (int64_t x = area.x; x < area.right(); x += side.x) {
        const Rect window = {x, y, side.x, side.y};
        ASSERT_EQ(Rasterize(line, window).cells,
                  ReferenceGrid(window, full).cells)
            << round;
      }
    }
  }
}

TEST(Polyline, SegmentIsShortestPathAlongIdealLine) {
  HashRng rng(3);
  for (int round = 0; round < 120; ++round) {
    const std::vector<Point> ends = MakeRandomVertices(round, 2, rng);
    const Polyline line(ends);
    const ReferenceGrid tiles = Rasterize(line, line.rect());
    const Point delta = {ends[1].x - ends[0].x, ends[1].y - ends[0].y};
    const int64_t steps = std::abs(delta.x) + std::abs(delta.y);
    EXPECT_EQ(tiles.Count(), steps + 1) << round;
    // The ideal line intersects a tile whose center is at most this far from
    // it.
    ForEachTile(tiles.rect, [&](Point tile) {
      const int64_t cross_product = std::abs(((tile.x - ends[0].x) * delta.y) -
                                             ((tile.y - ends[0].y) * delta.x));
      EXPECT_TRUE(tiles(tile) == 0 || 2 * cross_product <= steps) << round;
    });
  }
}

TEST(Polyline, MaximumLengthLineReachesItsEndpoints) {
  const Point ends[] = {{-5, 65530}, {65530, -5}};
  const Polyline line(ends);
  for (const Point end : ends)
    EXPECT_EQ(Rasterize(line, Rect::FromPoint(end).Expand(1))(end), 1);
}

}  // namespace
}  // namespace terrane
