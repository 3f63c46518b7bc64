// Tests the work budget and the interruption of generation.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/format.h"
#include "server/generator/graph/program.h"
#include "tests/support/interrupting_monitor.h"
#include "tests/support/simd_targets.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

constexpr Rect kFirstChunk = {0, 0, 64, 64};

absl::Status TryGenerate(const World& world, const Rect& rect) {
  Area area;
  return world.Generate(rect, area);
}

// Returns `count` sites stages, each of which reads `distance` tiles around its
// attempts from all the earlier ones.
std::string MakeSitesChain(int count, int tries, int distance) {
  std::string stages = "[[stage]]\nname = 's0'\nkind = 'sites'\nspacing = 64\n";
  std::string earlier = "s0";
  for (int i = 1; i < count; ++i) {
    stages += Format(
        "[[stage]]\nname = 's{}'\nkind = 'sites'\nspacing = 64\ntries = {}\n"
        "object = 'site'\nwhere = 'not near({}, {})'\n",
        i, tries, earlier, distance);
    earlier += Format(" or s{}", i);
  }
  return stages;
}

TEST(WorkBudget, NestedSitesFailAndNameTheStage) {
  const World world = MakeRecipeWorld(
      *Recipe::Load("tests/server/generator/nested_sites.toml").value());
  const absl::Status status = TryGenerate(world, kFirstChunk);
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(std::string(status.message()),
              testing::ContainsRegex(
                  "^chunk 0,0 exceeds the work budget of 250000000 units: "
                  "stage \"d\" costs at least 2499[0-9]{5}"));
  // The plans of the first attempt are cached now.
  EXPECT_EQ(TryGenerate(world, kFirstChunk), status);
}

// A plan that is reachable by 5^15 paths is charged once.
TEST(WorkBudget, SharedPlansAreChargedOnce) {
  const World world = MakeTestWorld(MakeSitesChain(16, 1, 8));
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(TryGenerate(world, kFirstChunk), absl::OkStatus());
}

// Finds the smallest budget that each chunk needs, by bisection with a warm
// cache. Every other way to generate the chunk must agree, to the unit.
class ExactBudgetTest : public testing::TestWithParam<const char*> {
 protected:
  World MakeWorld(int64_t budget, std::shared_ptr<PlanCache> plans) const {
    auto program = std::make_shared<Program>(*original_.program());
    program->work_budget = budget;
    return {program, original_.seed(), std::move(plans)};
  }

  int64_t FindMinBudget(const Rect& chunk) const {
    int64_t low = 0;
    int64_t high = kChunkWorkBudget;
    while (low + 1 < high) {
      const int64_t middle = (low + high) / 2;
      (TryGenerate(MakeWorld(middle, warm_), chunk).ok() ? high : low) = middle;
    }
    return high;
  }

  const World original_ = MakePresetWorld(GetParam(), 7);
  const std::shared_ptr<PlanCache> warm_ = MakePlanCache(kTestPlanBytes);
};

TEST_P(ExactBudgetTest, IsIndependentOfCacheSimdTargetAndBatching) {
  const WorldDescription& description = original_.description();
  const Rect first = description.GetChunkRect(0, 0);
  const Rect second = description.GetChunkRect(1, 0);
  const int64_t budget = FindMinBudget(first);
  const absl::Status error = TryGenerate(MakeWorld(budget - 1, warm_), first);
  ASSERT_TRUE(absl::IsResourceExhausted(error));
  const auto check_cache = [&](const std::shared_ptr<PlanCache>& plans) {
    EXPECT_EQ(TryGenerate(MakeWorld(budget - 1, plans), first), error);
    EXPECT_EQ(TryGenerate(MakeWorld(budget, plans), first), absl::OkStatus());
  };
  ForEachSimdTarget([&] { check_cache(MakePlanCache(kTestPlanBytes)); });
  // These caches evict some plans, and keep others that depend on them.
  for (const size_t bytes : {0, 2000, 5000, 12'000}) {
    const std::shared_ptr<PlanCache> plans = MakePlanCache(bytes);
    for (int i = 0; i < 2; ++i) {
      check_cache(plans);
      ASSERT_TRUE(TryGenerate(MakeWorld(budget, warm_), first).ok());
    }
  }

  const int64_t row_budget = std::max(budget, FindMinBudget(second));
  std::array<Area, 2> row;
  EXPECT_FALSE(MakeWorld(row_budget - 1, warm_).GenerateRow(first, row).ok());
  ASSERT_TRUE(MakeWorld(row_budget, warm_).GenerateRow(first, row).ok());
  EXPECT_EQ(row[1], GenerateArea(original_, second));
  const Rect both = first.Union(second);
  EXPECT_FALSE(TryGenerate(MakeWorld(row_budget - 1, warm_), both).ok());
  const Rect unaligned = both.Expand(Margin{-5, -1, -9, 0});
  EXPECT_EQ(GenerateArea(MakeWorld(row_budget, warm_), unaligned),
            GenerateArea(original_, unaligned));
}

INSTANTIATE_TEST_SUITE_P(Presets, ExactBudgetTest,
                         testing::Values("caves", "dungeon", "island",
                                         "overworld", "runner", "sandbox"));

TEST(WorkBudget, CostliestPresetSettingsAreWithinIt) {
  const std::pair<const char*, Settings> worlds[] = {
      {"island",
       {{"width", "4096"},
        {"height", "4096"},
        {"frequency", "0.5"},
        {"falloff", "0"},
        {"smoothing", "0"}}},
      {"overworld", {{"frequency", "0.0002"}, {"sea_level", "0.7"}}}};
  for (const auto& [name, settings] : worlds) {
    const World world = MakePresetWorld(name, 1, settings);
    EXPECT_EQ(TryGenerate(world, {2048, 2048, 64, 64}), absl::OkStatus());
    EXPECT_FALSE(absl::IsResourceExhausted(world.FindSpawn().status()));
  }
}

TEST(Interruption, LeavesNoPartialResult) {
  constexpr Rect kArea = {0, 0, 256, 128};
  for (const std::string_view name : GetPresetNames()) {
    SCOPED_TRACE(name);
    const Area expected = GenerateArea(MakePresetWorld(name), kArea);
    // All attempts share a plan cache, and each gets a little further.
    const World world = MakePresetWorld(name);
    Area area;
    int64_t period = 1;
    for (;; ++period) {
      const InterruptingMonitor monitor(period);
      const absl::Status status = world.Generate(kArea, area);
      if (status.ok()) break;
      ASSERT_EQ(status, InterruptedError());
    }
    EXPECT_GT(period, 1);
    EXPECT_EQ(area, expected);
  }
}

TEST(Interruption, StopsGlobalPlansAtTheFirstFailedCheckpoint) {
  const World world =
      MakePresetWorld("island", 1, {{"width", "1024"}, {"height", "1024"}});
  const InterruptingMonitor monitor(3);
  EXPECT_EQ(world.FindSpawn().status(), InterruptedError());
  EXPECT_EQ(world.InspectStage("land", kFirstChunk).status(),
            InterruptedError());
  EXPECT_EQ(TryGenerate(world, kFirstChunk), InterruptedError());
  EXPECT_EQ(monitor.checkpoint_count(), 9);
}

}  // namespace
}  // namespace terrane
