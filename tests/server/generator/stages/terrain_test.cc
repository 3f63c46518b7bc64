// Tests the terrain stages: noise, automaton and connect.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/support/worlds.h"

namespace terrane {
namespace {

TEST(Island, LandFractionsMatchFastNoiseLite) {
  const std::map<std::string, double> land_percentages = {
      {"0.35", 95}, {"0.40", 86}, {"0.45", 71}, {"0.55", 29}};
  for (const auto& [sea_level, percent] : land_percentages) {
    const World world = MakePresetWorld("island", 1,
                                        {{"width", "1000"},
                                         {"height", "1000"},
                                         {"falloff", "0"},
                                         {"smoothing", "0"},
                                         {"keep_largest", "false"},
                                         {"sea_level", sea_level}});
    const ReferenceGrid ground = GenerateGroundLayer(world, {0, 0, 1000, 1000});
    const auto land =
        std::ranges::count_if(ground.cells, [](int id) { return id >= 2; });
    EXPECT_NEAR(static_cast<double>(land) / 10000, percent, 3) << sea_level;
  }
}

TEST(Island, WithoutFalloffMatchesReferencePipeline) {
  const Rect map = {0, 0, 150, 90};
  for (uint64_t seed = 0; seed < 5; ++seed) {
    Settings settings = {{"width", "150"},
                         {"height", "90"},
                         {"falloff", "0"},
                         {"sea_level", "0.49"}};
    const ReferenceGrid finished =
        GenerateGroundLayer(MakePresetWorld("island", seed, settings), map);
    settings["smoothing"] = "0";
    const ReferenceGrid water = GenerateStageMask(
        MakePresetWorld("island", seed, settings), "water", map);
    ReferenceGrid land(map, [&](Point p) { return 1 - water(p); });
    for (int pass = 0; pass < 5; ++pass) {
      land = ReferenceGrid(
          map, [&](Point p) { return 8 - CountNeighbors(land, p) < 5; });
    }
    const std::vector<ReferenceGrid> regions = FindComponents(land);
    const ReferenceGrid& largest =
        *std::ranges::max_element(regions, {}, &ReferenceGrid::Count);
    ASSERT_GT(regions.size(), 1);
    ForEachTile(map,
                [&](Point p) { ASSERT_EQ(finished(p) >= 2, largest(p) > 0); });
    EXPECT_EQ(std::set(finished.cells.begin(), finished.cells.end()),
              (std::set{0, 1, 2, 3, 4}));
  }
}

TEST(Island, IsSurroundedBySeaByDefault) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const ReferenceGrid walkable =
        GenerateWalkableGrid(MakePresetWorld("island", seed), {0, 0, 128, 128});
    const ReferenceGrid inner({1, 1, 126, 126},
                              [&](Point p) { return walkable(p); });
    EXPECT_EQ(walkable.Count(), inner.Count()) << seed;
    EXPECT_GT(walkable.Count(), 1500) << seed;
  }
}

TEST(Overworld, ContainsAllDeclaredTilesAndObjects) {
  const World world = MakePresetWorld("overworld");
  const Rect rect = {-2000, -2000, 4000, 4000};
  const Area area = GenerateArea(world, rect);
  auto next = area.tiles.begin();
  for (const Layer& layer : world.description().layers) {
    const auto end = next + (rect.width * rect.height);
    for (const TileKind& kind : layer.tiles)
      EXPECT_NE(std::find(next, end, kind.id), end) << kind.name;
    next = end;
  }
  std::set<int> kinds;
  for (const Object& object : area.objects) kinds.insert(object.kind);
  EXPECT_EQ(kinds.size(), world.description().object_kinds.size());
}

TEST(Noise, AlongXHasEqualRows) {
  for (const std::string shape : {"perlin", "ridged", "white"}) {
    const World world = MakeTestWorld(
        "[[stage]]\nname = 'a'\nkind = 'noise'\nalong_x = true\nshape = '" +
        shape + "'");
    const std::vector<uint8_t> row =
        world.InspectStage("a", {0, -5000, 300, 1}).value();
    EXPECT_EQ(world.InspectStage("a", {0, 77, 300, 1}).value(), row);
    EXPECT_GT(std::ranges::max(row) - std::ranges::min(row), 50);
  }
}

TEST(Connect, KeepsExactlyTheTilesWithinStepsOfTarget) {
  const World world = MakeTestWorld(R"(
[[stage]]
name = "net"
kind = "formula"
value = "x % 50 == 0 or y % 50 == 0"
[[stage]]
name = "walls"
kind = "automaton"
start = 'chance(0.5)'
keep_open = "net"
[[stage]]
name = "floor"
kind = "connect"
open = "not walls"
to = "net"
steps = 9
)");
  const Rect rect = {-100, -100, 201, 201};
  const ReferenceGrid walls = GenerateStageMask(world, "walls", rect);
  std::vector<Point> target_tiles;
  ForEachTile(rect, [&](Point p) {
    if (p.x % 50 == 0 || p.y % 50 == 0) target_tiles.push_back(p);
  });
  const ReferenceGrid steps = ComputePathLengths(
      ReferenceGrid(rect, [&](Point p) { return 1 - walls(p); }), target_tiles);
  const ReferenceGrid floor = GenerateStageMask(world, "floor", rect);
  EXPECT_EQ(floor.cells, ReferenceGrid(rect, [&](Point p) {
                           return steps(p) > 0 && steps(p) <= 10;
                         }).cells);
  EXPECT_EQ(FindComponents(floor).size(), 1);
}

}  // namespace
}  // namespace terrane
