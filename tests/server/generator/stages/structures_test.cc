// Tests the stages whose plans span chunks: sites, network and rooms.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "server/generator/grid/hash.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

const char* const kTowns = R"(
[[stage]]
name = "hills"
kind = "noise"
frequency = 0.01
[[stage]]
name = "flat"
kind = "formula"
value = "hills < 0.6"
[[stage]]
name = "towns"
kind = "sites"
object = "town"
spacing = 80
gap = 9
min_width = 30
max_width = 50
min_height = 30
tries = 4
where = "flat"
[[stage]]
name = "houses"
kind = "sites"
object = "house"
within = "towns"
count = 3
tries = 20
min_width = 7
max_width = 20
min_height = 7
max_height = 20
)";

int64_t CountOverlapping(const std::vector<Rect>& rects, const Rect& rect) {
  return std::ranges::count_if(
      rects, [&](const Rect& other) { return other.Overlaps(rect); });
}

TEST(Sites, RespectSizeGapConditionAndParent) {
  const World world = MakeTestWorld(kTowns);
  const Rect rect = {-400, -400, 800, 800};
  const std::vector<Rect> towns = FindObjects(world, rect, "town");
  EXPECT_GT(towns.size(), 50);
  for (const Rect& town : towns) {
    EXPECT_TRUE(town.width >= 30 && town.width <= 50 && town.height == 30);
    EXPECT_EQ(CountOverlapping(towns, town.Expand(9)), 1);
    EXPECT_EQ(GenerateStageMask(world, "flat", town).Count(),
              town.width * town.height);
    const std::vector<Rect> houses = FindObjects(world, town, "house");
    EXPECT_TRUE(!houses.empty() && houses.size() <= 3);
    for (const Rect& house : houses) {
      EXPECT_TRUE(town.Expand(-1).Contains(house));
      EXPECT_EQ(CountOverlapping(houses, house.Expand(2)), 1);
    }
  }
}

TEST(Network, ConnectsAllSitesInsideTheWorld) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const World world = MakeTestWorld(R"(
[world]
width = 230
height = 170
[[stage]]
name = "ends"
kind = "sites"
spacing = 24
[[stage]]
name = "lines"
kind = "network"
between = "ends"
wander = 1
loops = 0
width = )" + std::to_string(1 + (seed % 4)),
                                      seed);
    const Rect rect = {-20, -20, 270, 210};
    const ReferenceGrid lines = GenerateStageMask(world, "lines", rect);
    const ReferenceGrid ends = GenerateStageMask(world, "ends", rect);
    EXPECT_EQ(FindComponents(lines).size(), 1);
    EXPECT_EQ(ReferenceGrid(rect, [&](Point p) { return ends(p) & lines(p); })
                  .Count(),
              9 * 7);
    EXPECT_EQ(GenerateStageMask(world, "lines", Rect{0, 0, 230, 170}.Expand(1))
                  .Count(),
              lines.Count());
  }
}

TEST(Network, OmitsLinesThatViolateWhere) {
  const std::string stages =
      "[[stage]]\nname = 'ends'\nkind = 'sites'\nwhere = 'x < -40 or x > 40'\n"
      "[[stage]]\nname = 'lines'\nkind = 'network'\nbetween = 'ends'\n";
  const Rect excluded_column = {0, -2000, 1, 4000};
  EXPECT_GT(GenerateStageMask(MakeTestWorld(stages), "lines", excluded_column)
                .Count(),
            0);
  const World world = MakeTestWorld(stages + "where = 'x < -40 or x > 40'");
  EXPECT_EQ(GenerateStageMask(world, "lines", excluded_column).Count(), 0);
  EXPECT_GT(GenerateStageMask(world, "lines", excluded_column.Translate(500, 0))
                .Count(),
            0);
}

TEST(Rooms, AllRoomsOfABuildingAreReachable) {
  for (const std::string extra_keys :
       {"room_min = 2\nroom_max = 4",
        "room_min = 3\ncorridor_width = 3\nroom_max = 5\nside_view = true"}) {
    const World world =
        MakeTestWorld(std::string(kTowns) +
                      "[[stage]]\nname = 'homes'\nkind = 'rooms'\nwithin = "
                      "'houses'\nobject = 'room'\n" +
                      extra_keys);
    const std::vector<Rect> houses =
        FindObjects(world, {-300, -300, 600, 600}, "house");
    EXPECT_GT(FindObjects(world, {-300, -300, 600, 600}, "room").size(),
              3 * houses.size());
    for (const Rect& house : houses) {
      const ReferenceGrid walls =
          GenerateStageMask(world, "homes.wall", house.Expand(1));
      EXPECT_EQ(
          FindComponents(
              ReferenceGrid(walls.rect, [&](Point p) { return 1 - walls(p); }))
              .size(),
          1);
      const int64_t outer_walls =
          walls.Count() -
          GenerateStageMask(world, "homes.wall", house.Expand(-1)).Count();
      EXPECT_EQ((2 * (house.width + house.height)) - 4 - outer_walls,
                extra_keys.ends_with("true") ? 3 : 1);
    }
  }
}

TEST(Rooms, DungeonIsConnectedWithRoomSizesInRange) {
  HashRng rng(6);
  for (uint64_t seed = 0; seed < 120; ++seed) {
    const int64_t min_side = rng.NextInRange(3, 16);
    const int64_t max_side = rng.NextInRange(min_side, 40);
    const int64_t corridor = rng.NextInRange(1, std::min<int64_t>(min_side, 4));
    const Rect map = {0, 0, rng.NextInRange(48, 420), rng.NextInRange(48, 260)};
    const World world =
        MakePresetWorld("dungeon", seed,
                        {{"width", std::to_string(map.width)},
                         {"height", std::to_string(map.height)},
                         {"room_min", std::to_string(min_side)},
                         {"room_max", std::to_string(max_side)},
                         {"corridor_width", std::to_string(corridor)}});
    const ReferenceGrid walkable = GenerateWalkableGrid(world, map);
    EXPECT_EQ(FindComponents(walkable).size(), 1) << seed;
    EXPECT_EQ(GenerateWalkableGrid(world, map.Expand(-1)).Count(),
              walkable.Count())
        << seed;
    for (const Rect& room : FindObjects(world, map, "room")) {
      EXPECT_TRUE(std::min(room.width, room.height) >= min_side &&
                  std::max(room.width, room.height) <= max_side)
          << seed;
    }
  }
}

}  // namespace
}  // namespace terrane
