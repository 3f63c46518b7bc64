#include "server/maps/search/locator.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace terrane {
namespace {

using ::testing::HasSubstr;

constexpr uint16_t kOre = 0x0300;
constexpr uint16_t kSwappedOre = 0x0003;  // kOre with its bytes swapped.

// A world that contains only the tiles and objects that a test adds.
struct SparseWorld {
  WorldDescription description = {
      .chunk_width = 8,
      .chunk_height = 5,
      .layers = {{"ground",
                  1,
                  {{.id = 0, .name = "none"}, {.id = 1, .name = "chest"}}},
                 {"things",
                  2,
                  {{.id = 0, .name = "none"}, {.id = kOre, .name = "ore"}}}},
      .object_kinds = {{"house"}, {"chest"}}};
  std::vector<std::pair<Point, uint16_t>> placed_tiles;
  std::vector<Object> objects;
  std::multiset<std::pair<int64_t, int64_t>> chunks_read;

  void Generate(const Rect& rect, Area& area) {
    chunks_read.emplace(rect.x, rect.y);
    const int64_t cells = rect.width * rect.height;
    area = {.tiles = std::vector<uint8_t>(3 * cells)};
    for (const auto& [position, id] : placed_tiles) {
      if (!rect.Contains(position)) continue;
      const int64_t cell =
          ((position.y - rect.y) * rect.width) + position.x - rect.x;
      area.tiles[cells + (2 * cell)] = id & 0xff;
      area.tiles[cells + (2 * cell) + 1] = id >> 8;
    }
    for (const Object& object : objects) {
      if (object.rect.Overlaps(rect)) area.objects.push_back(object);
    }
  }

  absl::StatusOr<Locator> CreateLocator(const std::string& kind, Point origin,
                                        int32_t max_distance) {
    chunks_read.clear();
    const auto source = [this](const Rect& rect, Area& area) {
      Generate(rect, area);
      return absl::OkStatus();
    };
    return Locator::Create(description, source,
                           {SearchTarget::FromName(description, kind).value(),
                            origin, max_distance});
  }

  std::optional<Point> FindNearest(const std::string& kind, Point origin,
                                   int32_t max_distance) {
    Locator locator = CreateLocator(kind, origin, max_distance).value();
    while (!locator.done()) EXPECT_TRUE(locator.Step().ok());
    const std::optional<SearchResult>& nearest = locator.nearest();
    return nearest ? std::optional(nearest->position) : std::nullopt;
  }
};

std::optional<Point> FindNearestByBruteForce(const std::vector<Rect>& rects,
                                             const Rect& bounds, Point origin,
                                             int64_t max_distance) {
  std::set<std::tuple<int64_t, int64_t, int64_t>> found;
  for (const Rect& rect : rects) {
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      for (int64_t x = rect.x; x < rect.right(); ++x) {
        const int64_t squared = ((x - origin.x) * (x - origin.x)) +
                                ((y - origin.y) * (y - origin.y));
        if (bounds.Contains(Point{x, y}) &&
            squared <= max_distance * max_distance)
          found.emplace(squared, y, x);
      }
    }
  }
  if (found.empty()) return std::nullopt;
  return Point{std::get<2>(*found.begin()), std::get<1>(*found.begin())};
}

TEST(Locator, MatchesBruteForce) {
  std::mt19937 random(1);
  const auto random_in_range = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  int hits = 0;
  for (int round = 0; round < 1000; ++round) {
    SparseWorld world;
    if (round % 2 == 1) world.description.bounds = {-13, -21, 43, 37};
    std::vector<Rect> ores;
    std::vector<Rect> chests;
    for (int i = random_in_range(0, 30); i > 0; --i) {
      const Rect rect = {(i * 2) - 30, random_in_range(-40, 40),
                         random_in_range(1, 12), random_in_range(1, 12)};
      const bool is_target = random_in_range(0, 1) == 1;
      world.placed_tiles.push_back(
          {{rect.x, rect.y}, is_target ? kOre : kSwappedOre});
      world.objects.push_back({.kind = is_target ? 1 : 0, .rect = rect});
      if (!is_target) continue;
      ores.push_back({rect.x, rect.y, 1, 1});
      chests.push_back(rect);
    }
    const Point origin = {random_in_range(-50, 50), random_in_range(-50, 50)};
    const int distance = random_in_range(1, 70);
    for (const auto& [kind, rects] :
         {std::pair("ore", ores), std::pair("chest", chests)}) {
      const std::optional<Point> found =
          world.FindNearest(kind, origin, distance);
      ASSERT_EQ(found, FindNearestByBruteForce(rects, world.description.bounds,
                                               origin, distance))
          << kind << " in round " << round;
      ASSERT_EQ(std::ranges::adjacent_find(world.chunks_read),
                world.chunks_read.end());
      hits += found ? 1 : 0;
    }
  }
  EXPECT_GT(hits, 500);
}

TEST(Locator, TieGoesToSmallestYAcrossChunks) {
  SparseWorld world = {
      .placed_tiles = {{{3, 4}, kOre}, {{-5, 0}, kOre}, {{0, -5}, kOre}}};
  EXPECT_EQ(world.FindNearest("ore", {0, 0}, 5), (Point{0, -5}));
  EXPECT_EQ(world.FindNearest("ore", {0, 0}, 4), std::nullopt);
}

TEST(Locator, ReadsNoChunkBeyondTheResult) {
  SparseWorld world = {.placed_tiles = {{{4, 2}, kOre}}};
  EXPECT_EQ(world.FindNearest("ore", {3, 2}, 500), (Point{4, 2}));
  EXPECT_EQ(world.chunks_read.size(), 1);
}

TEST(Locator, WorksAtTheEndsOfInt32) {
  SparseWorld world = {
      .placed_tiles = {{{INT32_MAX, INT32_MIN}, kOre}, {{5, 0}, kOre}}};
  EXPECT_EQ(world.FindNearest("ore", {INT32_MAX - 9, INT32_MIN}, 50),
            (Point{INT32_MAX, INT32_MIN}));
  world.description.bounds = {0, 0, 20, 20};
  EXPECT_EQ(world.FindNearest("ore", {INT32_MAX, 0}, INT32_MAX), (Point{5, 0}));
  EXPECT_EQ(world.FindNearest("ore", {INT32_MAX, INT32_MAX}, INT32_MAX),
            std::nullopt);
}

TEST(Locator, RejectsOversizedSearchBeforeReading) {
  SparseWorld world;
  EXPECT_THAT(world.CreateLocator("ore", {}, INT32_MAX).status().ToString(),
              HasSubstr("may span 100000"));
  EXPECT_THAT(world.CreateLocator("ore", {}, -1).status().ToString(),
              HasSubstr("max_distance is -1; it must be from 1"));
  EXPECT_TRUE(world.chunks_read.empty());
}

TEST(Locator, PropagatesReadError) {
  const SparseWorld world;
  const auto failing_source = [](const Rect&, Area&) {
    return absl::DataLossError("bad disk");
  };
  Locator locator =
      Locator::Create(world.description, failing_source, {.max_distance = 9})
          .value();
  EXPECT_EQ(locator.Step(), absl::DataLossError("bad disk"));
}

TEST(SearchTarget, PrefersObjectsToTilesAndSuggestsNames) {
  const WorldDescription description = SparseWorld().description;
  EXPECT_EQ(SearchTarget::FromName(description, "chest")->object_kind, 1);
  EXPECT_EQ(SearchTarget::FromName(description, "ground.chest")->tiles.at(0).id,
            1);
  EXPECT_EQ(SearchTarget::FromName(description, "none")->tiles.size(), 2);
  EXPECT_THAT(SearchTarget::FromName(description, "hose").status().ToString(),
              HasSubstr("did you mean \"house\""));
  EXPECT_THAT(
      SearchTarget::FromName(description, "thing.ore").status().ToString(),
      HasSubstr("did you mean \"things.ore\""));
}

}  // namespace
}  // namespace terrane
