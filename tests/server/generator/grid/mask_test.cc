#include "server/generator/grid/mask.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <vector>

#include "server/generator/grid/connected_components.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask_ops.h"
#include "server/generator/grid/tile_grid.h"
#include "tests/support/reference_grid.h"
#include "tests/support/simd_targets.h"

namespace terrane {
namespace {

// Random bits, as both a Mask and a ReferenceGrid.
struct RandomMask {
  RandomMask(const Rect& rect, HashRng& rng, int64_t percent)
      : reference(rect,
                  [&](Point) { return rng.NextInRange(0, 99) < percent; }),
        bitmap(rect) {
    ForEachTile(rect, [&](Point tile) {
      if (reference(tile) != 0) bitmap.mutable_mask().Set(tile);
    });
  }
  Mask mask() const { return DetectUniformFill(bitmap.mask()); }

  ReferenceGrid reference;
  Bitmap bitmap;
};

template <typename Expected>
void ExpectBits(const Mask& mask, const Rect& rect, Expected expected_bit) {
  const ReferenceGrid expected(rect, expected_bit);
  EXPECT_EQ(
      ReferenceGrid(rect, [&](Point tile) { return mask.At(tile); }).cells,
      expected.cells);
  EXPECT_TRUE(!mask.empty() || expected.Count() == 0);
  EXPECT_TRUE(!mask.full() || expected.Count() == rect.width * rect.height);
}

// Calls `check` with a rectangle and two random masks that have a margin of at
// least 8 tiles around it.
template <typename Check>
void ForEachRandomMaskPair(Check check) {
  ForEachSimdTarget([&] {
    HashRng rng(3);
    for (const int64_t percent : {0, 2, 30, 50, 62, 75, 98, 100}) {
      for (const int64_t width : {1, 63, 64, 65, 150}) {
        Arena arena;
        const Rect rect = {rng.NextInRange(-200, 200),
                           rng.NextInRange(-200, 200), width,
                           rng.NextInRange(1, 20)};
        const RandomMask a(rect.Expand(Margin{rng.NextInRange(8, 80), 8,
                                              rng.NextInRange(8, 80), 9}),
                           rng, percent);
        const RandomMask b(rect.Expand(8), rng, 50);
        check(arena, rect, a, b, rng);
      }
    }
  });
}

TEST(Masks, CombineTileByTile) {
  ForEachRandomMaskPair([](Arena& arena, const Rect& rect, const RandomMask& a,
                           const RandomMask& b, HashRng&) {
    ExpectBits(And(arena, rect, a.mask(), b.mask()), rect,
               [&](Point p) { return a.reference(p) & b.reference(p); });
    ExpectBits(Or(arena, rect, a.mask(), b.mask()), rect,
               [&](Point p) { return a.reference(p) | b.reference(p); });
    ExpectBits(AndNot(arena, rect, b.mask(), a.mask()), rect,
               [&](Point p) { return b.reference(p) > a.reference(p); });
    ExpectBits(Not(arena, rect, a.mask()), rect,
               [&](Point p) { return 1 - a.reference(p); });
    ExpectBits(MakeParityMask(arena, rect, 1, 0), rect,
               [](Point p) { return p.x % 2 != 0 && p.y % 2 == 0; });
  });
}

TEST(Masks, DilateMatchesWindowScan) {
  ForEachRandomMaskPair([](Arena& arena, const Rect& rect, const RandomMask& a,
                           const RandomMask&, HashRng& rng) {
    const Margin window = Margin::Symmetric(rng.NextInRange(0, 8), 3);
    ExpectBits(Dilate(arena, rect, a.mask(), window.left, window.top), rect,
               [&](Point p) {
                 return ReferenceGrid(Rect::FromPoint(p).Expand(window),
                                      std::cref(a.reference))
                            .Count() > 0;
               });
  });
}

TEST(Masks, AutomatonMatchesNeighborCount) {
  ForEachRandomMaskPair([](Arena& arena, const Rect& rect, const RandomMask& a,
                           const RandomMask&, HashRng&) {
    for (int birth = 0; birth <= 9; ++birth) {
      const int survival = (birth * 3 + 9) % 10;
      ExpectBits(RunAutomatonPass(arena, rect, a.mask(), birth, survival), rect,
                 [&](Point p) {
                   return CountNeighbors(a.reference, p) >=
                          (a.reference(p) != 0 ? survival : birth);
                 });
    }
  });
}

TEST(Masks, BoundedFloodFillMatchesBreadthFirstSearch) {
  ForEachRandomMaskPair([](Arena& arena, const Rect& rect,
                           const RandomMask& open, const RandomMask&,
                           HashRng& rng) {
    const RandomMask start(rect.Expand(8), rng, 1);
    std::vector<Point> starts;
    start.mask().ForEach(rect.Expand(8), [&](Point p) { starts.push_back(p); });
    EXPECT_EQ(std::ssize(starts), start.reference.Count());
    const ReferenceGrid steps = ComputePathLengths(open.reference, starts);
    ExpectBits(FloodFillBounded(arena, rect, start.mask(), open.mask(), 7),
               rect, [&](Point p) { return steps(p) > 0 && steps(p) <= 8; });
  });
}

TEST(Masks, SimplePointsMatchLocalConnectivity) {
  ForEachSimdTarget([] {
    for (int bits = 0; bits < 256; ++bits) {
      const Rect neighborhood = {-1, -1, 3, 3};
      const ReferenceGrid ring(neighborhood, [&, next = 0](Point p) mutable {
        return p == Point{} ? 0 : (bits >> next++) & 1;
      });
      Bitmap solid(neighborhood);
      ForEachTile(neighborhood, [&](Point p) {
        solid.mutable_mask().Fill(Rect::FromPoint(p),
                                  p != Point{} && ring(p) == 0);
      });
      const auto touching = std::ranges::count_if(
          FindComponents(ring), [](const ReferenceGrid& region) {
            return region({0, -1}) + region({0, 1}) + region({-1, 0}) +
                       region({1, 0}) >
                   0;
          });
      Arena arena;
      EXPECT_EQ(
          FindSimplePoints(arena, Rect::FromPoint({}), solid.mask()).At({}),
          touching <= 1)
          << bits;
    }
  });
}

TEST(Masks, ComponentsMatchReferenceFloodFill) {
  HashRng rng(4);
  for (const int64_t percent : {0, 40, 55, 60, 70, 100}) {
    for (const int64_t width : {1, 64, 100, 128}) {
      const RandomMask open({-20, 5, width, 30}, rng, percent);
      const Rect& rect = open.reference.rect;
      const std::vector<ReferenceGrid> regions = FindComponents(open.reference);
      const auto largest =
          std::ranges::max_element(regions, {}, &ReferenceGrid::Count);
      ExpectBits(FindLargestComponent(open.mask()).mask(), rect, [&](Point p) {
        return !regions.empty() && (*largest)(p) > 0;
      });
      const ReferenceGrid middle =
          ComputePathLengths(open.reference, {rect.center()});
      ExpectBits(FindComponentAt(open.mask(), rect.center()).mask(), rect,
                 [&](Point p) { return middle(p) > 0; });
    }
  }
}

TEST(Masks, PaintTilesOfOneAndTwoBytes) {
  ForEachRandomMaskPair([](Arena& arena, const Rect& rect, const RandomMask& a,
                           const RandomMask&, HashRng&) {
    for (const int bytes : {1, 2}) {
      TileGrid grid(arena, rect, bytes, 7);
      grid.Paint(a.mask(), bytes == 1 ? 0xc8 : 0x12c8);
      std::vector<uint8_t> tiles(rect.width * rect.height * bytes);
      grid.CopyTo(tiles.data(), rect.width * bytes);
      std::vector<uint8_t> expected;
      ForEachTile(rect, [&](Point p) {
        expected.push_back(a.reference(p) != 0 ? 0xc8 : 7);
        if (bytes == 2) expected.push_back(a.reference(p) * 0x12);
      });
      EXPECT_EQ(tiles, expected);
    }
  });
}

TEST(MasksDeathTest, ReadingOutsideMarginAborts) {
  Arena arena;
  const Rect rect = {0, 0, 8, 8};
  EXPECT_DEATH(RunAutomatonPass(arena, rect, Mask::Uniform(rect, true), 5, 4),
               "outside its margin");
}

}  // namespace
}  // namespace terrane
