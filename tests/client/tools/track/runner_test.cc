#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/recipes/presets.h"

namespace terrane {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

enum Obstacle : uint8_t { kFree, kPillar, kLow, kHanging, kBreakable };

absl::StatusOr<World> MakeRunner(const Settings& settings, uint64_t seed = 1) {
  return FindPreset("runner")->MakeWorld(seed, settings,
                                         MakePlanCache(1 << 20));
}

Area GenerateColumns(const World& world, int64_t x, int64_t width) {
  Area area;
  world.Generate({x, 0, width, world.description().height}, area);
  return area;
}

std::span<const uint8_t> GetLayerTiles(const Area& area, size_t layer) {
  const size_t size = area.tiles.size() / 3;
  return std::span(area.tiles).subspan(layer * size, size);
}

double CountTiles(const Area& area, Obstacle tile) {
  return static_cast<double>(std::ranges::count(GetLayerTiles(area, 1), tile));
}

// Returns the error of the preset with `from` replaced by `to` in its text.
std::string GetErrorAfterReplacing(const std::string& from,
                                   const std::string& to,
                                   const Settings& settings = {}) {
  const auto recipe = Recipe::Parse(
      "r", absl::StrReplaceAll(FindPreset("runner")->text(), {{from, to}}),
      "r.toml");
  if (!recipe.ok()) return recipe.status().ToString();
  return (*recipe)
      ->MakeWorld(1, settings, MakePlanCache(1))
      .status()
      .ToString();
}

Settings MakeDenseSettings() {
  return {{"lanes", "5"},
          {"train_rate", "5"},
          {"barrier_rate", "5"},
          {"ramp", "3000"}};
}

TEST(RunnerTest, SingleChunksMatchOneLargeArea) {
  constexpr int64_t kColumns = 100 * kChunkSize;
  const Area combined =
      GenerateColumns(MakeRunner(MakeDenseSettings()).value(), 0, kColumns);
  for (int64_t x = kColumns - kChunkSize; x >= 0; x -= kChunkSize) {
    const Area chunk =
        GenerateColumns(MakeRunner(MakeDenseSettings()).value(), x, kChunkSize);
    for (size_t i = 0; i < chunk.tiles.size(); ++i) {
      ASSERT_EQ(
          chunk.tiles[i],
          combined.tiles[(i / kChunkSize * kColumns) + x + (i % kChunkSize)]);
    }
    EXPECT_THAT(chunk.objects, testing::IsSubsetOf(combined.objects));
  }
}

TEST(RunnerTest, DefaultsGiveTheFourKindsAboutEvenSharesNearAndFar) {
  for (const int64_t x : {0, 2'000'000'000}) {
    const Area area = GenerateColumns(MakeRunner({}).value(), x, 100'000);
    const double mean = ((3 * 100'000) - CountTiles(area, kFree)) / 4;
    for (const Obstacle tile : {kPillar, kLow, kHanging, kBreakable})
      EXPECT_NEAR(CountTiles(area, tile) / mean, 1, 0.15) << int{tile};
  }
}

TEST(RunnerTest, RateIsAProbabilityPerColumnAfterMinGap) {
  // With no other obstacles, the mean gap is min_gap (10) plus 9 columns.
  const Area area = GenerateColumns(MakeRunner({{"pillar_min_gap", "10"},
                                                {"pillar_max_gap", "200"},
                                                {"pillar_rate", "10"},
                                                {"low_rate", "0"},
                                                {"hanging_rate", "0"},
                                                {"breakable_rate", "0"}})
                                        .value(),
                                    0, 400'000);
  EXPECT_NEAR(400'000 / CountTiles(area, kPillar), 10 + 9 + 1, 0.4);
  EXPECT_EQ(CountTiles(area, kPillar) + CountTiles(area, kFree), 3 * 400'000);
}

TEST(RunnerTest, RampMakesTheTrackDenserAndThenLevelsOff) {
  const World world = MakeRunner({{"ramp", "100000"}}).value();
  const auto obstacles = [&](int64_t x) {
    return 30'000 - CountTiles(GenerateColumns(world, x, 10'000), kFree);
  };
  EXPECT_GT(obstacles(45'000), obstacles(0) * 1.1);
  EXPECT_GT(obstacles(100'000), obstacles(45'000) * 1.1);
  EXPECT_NEAR(obstacles(900'000) / obstacles(100'000), 1, 0.03);
}

TEST(RunnerTest, TrainsAndBarriersAreObjectsOfTheirSize) {
  const World world = MakeRunner(MakeDenseSettings()).value();
  std::vector<int64_t> train_lengths;
  int barriers = 0;
  for (const Object& object : GenerateColumns(world, 0, 20'000).objects) {
    const std::string& kind =
        world.description().object_kinds[object.kind].name;
    if (kind == "train") train_lengths.push_back(object.rect.width);
    if (kind == "barrier" && object.rect.height == 5) ++barriers;
  }
  ASSERT_GT(train_lengths.size(), 300);
  EXPECT_EQ(std::ranges::min(train_lengths), 6);
  EXPECT_EQ(std::ranges::max(train_lengths), 14);
  EXPECT_GT(barriers, 200);
}

TEST(RunnerTest, StartsInTheMiddleLaneAndEndsInAWall) {
  const World world = MakeRunner({{"length", "100"}}).value();
  EXPECT_EQ(world.FindSpawn().value(), (Point{0, 1}));
  EXPECT_EQ(world.description().chunk_height, 3);
  const Area beyond = GenerateColumns(world, 100, 28);
  EXPECT_EQ(std::ranges::count(GetLayerTiles(beyond, 0), 4), 3 * 28);
  EXPECT_EQ(std::ranges::count(GetLayerTiles(beyond, 2), 0), 3 * 28);
}

TEST(RunnerTest, RejectsMinGapAboveMaxGapByName) {
  EXPECT_THAT(MakeRunner({{"low_min_gap", "9"}}).status().ToString(),
              AllOf(HasSubstr("low_min_gap"), HasSubstr("is greater than"),
                    HasSubstr("low_max_gap")));
}

TEST(RunnerTest, RejectsImpossibleTracks) {
  EXPECT_THAT(GetErrorAfterReplacing("from_zero = true", ""),
              HasSubstr("a track needs a [world]"));
  EXPECT_THAT(GetErrorAfterReplacing("object = \"train\"", ""),
              HasSubstr("object: is required"));
  EXPECT_THAT(GetErrorAfterReplacing("tile = \"hanging\"", "tile = \"low\""),
              HasSubstr("an earlier kind is also"));
  EXPECT_THAT(GetErrorAfterReplacing("coin = \"coin\"", "coin = \"free\""),
              HasSubstr("a different layer"));
  EXPECT_THAT(GetErrorAfterReplacing("pass = \"jump\"\nlanes", "lanes",
                                     {{"barrier_rate", "1"}}),
              HasSubstr("covers every lane"));
  EXPECT_THAT(GetErrorAfterReplacing("lanes = \"lanes\"", "lanes = 4",
                                     {{"barrier_rate", "1"}}),
              HasSubstr("the track has only 3 lanes"));
}

}  // namespace
}  // namespace terrane
