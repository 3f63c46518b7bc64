// Tests the stages that place items: scatter and spawn.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/worlds.h"

namespace terrane {
namespace {

constexpr Rect kMap = {0, 0, 150, 130};

// Narrow caves that form one connected region.
const char* const kCaves = R"(
[world]
width = 150
height = 130
[[stage]]
name = "rough"
kind = "automaton"
start = 'chance(0.42)'
passes = 1
[[stage]]
name = "open"
kind = "connect"
open = "not rough"
[[stage]]
name = "walls"
kind = "paint"
rules = [{ tile = "wall", where = "not open" }]
)";

const char* const kScatter = "[[stage]]\nname = 'things'\nkind = 'scatter'\n";

const char* const kHut = R"(
[[stage.items]]
object = "hut"
legend = { "█" = { tile = "rock" }, c = { tile = "moss", object = "chest" } }
stamp = '''
    ████
    █c
    ████
'''
)";

int64_t CountTiles(const ReferenceGrid& grid, int id) {
  return std::ranges::count(grid.cells, id);
}

TEST(Scatter, SolidItemsPreserveConnectivity) {
  const std::string rocks = "[[stage.items]]\ntile = 'rock'\n";
  for (const std::string& extra_keys :
       {"chance = 0.6\n" + rocks, "chance = 0.3\nspacing = 1\n" + rocks,
        "chance = 0.2\n" + rocks + kHut}) {
    for (uint64_t seed = 0; seed < 8; ++seed) {
      const World world =
          MakeTestWorld(std::string(kCaves) + kScatter + extra_keys, seed);
      EXPECT_GT(CountTiles(GenerateGroundLayer(world, kMap), 2), 200)
          << extra_keys;
      EXPECT_EQ(FindComponents(GenerateWalkableGrid(world, kMap)).size(), 1)
          << extra_keys;
    }
  }
  const World unconstrained =
      MakeTestWorld(std::string(kCaves) + kScatter +
                    "keep_paths = false\nchance = 0.3\n" + rocks);
  EXPECT_GT(FindComponents(GenerateWalkableGrid(unconstrained, kMap)).size(),
            1);
}

TEST(Scatter, StampsAreCompleteAndSpacedAcrossChunks) {
  const World world = MakeTestWorld(std::string(kScatter) +
                                    "chance = 0.02\nspacing = 2\n" + kHut);
  const Rect rect = {-128, -128, 256, 256};
  ReferenceGrid tiles(rect.Expand(64), [](Point) { return 0; });
  ForEachTile({-3, -3, 6, 6}, [&](Point chunk) {
    const ReferenceGrid part = GenerateGroundLayer(
        world, world.description().GetChunkRect(chunk.x, chunk.y));
    ForEachTile(part.rect, [&](Point p) { tiles[p] = part(p); });
  });
  const std::vector<Rect> huts = FindObjects(world, rect, "hut");
  for (const Rect& hut : huts) {
    EXPECT_EQ(ReferenceGrid(hut, [&](Point p) { return tiles(p); }).cells,
              (std::vector{2, 2, 2, 2, 2, 3, 0, 0, 2, 2, 2, 2}));
    EXPECT_EQ(FindObjects(world, hut, "chest"),
              std::vector{Rect::FromPoint({hut.x + 1, hut.y + 1})});
    EXPECT_EQ(std::ranges::count_if(huts,
                                    [&](const Rect& other) {
                                      return other.Overlaps(hut.Expand(2));
                                    }),
              1);
  }
  for (const int64_t border : {0, 64}) {
    EXPECT_TRUE(std::ranges::any_of(huts, [&](const Rect& hut) {
      return hut.x < border && hut.right() > border;
    }));
  }
}

TEST(Scatter, SelectsEligibleItemsByWeight) {
  const World world = MakeTestWorld(std::string(kScatter) + R"(chance = 0.2
keep_paths = false
items = [{ tile = "moss", weight = 3 }, { tile = "rock", where = "x >= 0" }, { tile = "wall", weight = 0 }])");
  const ReferenceGrid left = GenerateGroundLayer(world, {-200, 0, 200, 200});
  const ReferenceGrid right = GenerateGroundLayer(world, {0, 0, 200, 200});
  EXPECT_NEAR(CountTiles(left, 3), 8000, 300);
  EXPECT_EQ(CountTiles(left, 2) + CountTiles(left, 1) + CountTiles(right, 1),
            0);
  EXPECT_NEAR(CountTiles(right, 3), 6000, 300);
  EXPECT_NEAR(CountTiles(right, 2), 2000, 200);
}

TEST(Scatter, AvoidsSolidAndOccupiedTiles) {
  const World world =
      MakeTestWorld(std::string(kCaves) + kScatter + R"(chance = 0.1
items = [{ object = "chest" }]
[[stage]]
name = "later"
kind = "scatter"
chance = 0.9
items = [{ tile = "rock" }])");
  const ReferenceGrid walkable = GenerateWalkableGrid(world, kMap);
  const std::vector<Rect> chests = FindObjects(world, kMap, "chest");
  EXPECT_GT(chests.size(), 500);
  for (const Rect& chest : chests) EXPECT_EQ(walkable(chest.center()), 1);
}

TEST(Spawn, HasClearanceAndReachableNearbyItems) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const World world = MakeTestWorld(std::string(kCaves) + R"(
[[stage]]
name = "start"
kind = "spawn"
region = 3000
place = [{ tile = "rock", min_steps = 2, max_steps = 6 }, { object = "foe", min_steps = 20, max_steps = 22 }])",
                                      seed);
    const Point spawn = world.FindSpawn().value();
    const ReferenceGrid walkable = GenerateWalkableGrid(world, kMap);
    const ReferenceGrid steps = ComputePathLengths(walkable, {spawn});
    EXPECT_EQ(FindObjects(world, kMap, "spawn"),
              std::vector{Rect::FromPoint(spawn)});
    EXPECT_EQ(CountNeighbors(walkable, spawn) + walkable(spawn), 9);
    EXPECT_EQ(steps.Count(), walkable.Count());
    EXPECT_EQ(
        CountTiles(GenerateGroundLayer(world, Rect::FromPoint(spawn).Expand(6)),
                   2),
        1);
    EXPECT_NEAR(steps(FindObjects(world, kMap, "foe").at(0).center()) - 1, 21,
                1);
  }
}

TEST(Spawn, SkipsRegionThatIsTooSmall) {
  const World world = MakeTestWorld(R"(
[[stage]]
name = "pen"
kind = "paint"
rules = [{ tile = "wall", where = "not near(x == 0 and y == 0, 10) and x < 300" }]
[[stage]]
name = "start"
kind = "spawn"
region = 1000)");
  EXPECT_EQ(world.FindSpawn().value(), (Point{301, 0}));
}

TEST(Spawn, ReportsReasonIfNoPositionIsValid) {
  const World world = MakePresetWorld(
      "island", 1,
      {{"sea_level", "0.7"}, {"falloff", "0"}, {"smoothing", "12"}});
  EXPECT_THAT(std::string(world.FindSpawn().status().message()),
              testing::HasSubstr("no position satisfies the spawn stage"));
  EXPECT_TRUE(FindObjects(world, {0, 0, 128, 128}, "spawn").empty());
}

TEST(Spawn, IsFarFromTheExitOfABoundedDungeon) {
  const Rect map = {0, 0, 200, 120};
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const World world =
        MakePresetWorld("dungeon", seed, {{"width", "200"}, {"height", "120"}});
    const ReferenceGrid steps = ComputePathLengths(
        GenerateWalkableGrid(world, map), {world.FindSpawn().value()});
    EXPECT_GT(steps(FindObjects(world, map, "exit").at(0).center()), 200);
  }
  EXPECT_TRUE(
      FindObjects(MakePresetWorld("dungeon"), {-300, -300, 600, 600}, "exit")
          .empty());
}

}  // namespace
}  // namespace terrane
