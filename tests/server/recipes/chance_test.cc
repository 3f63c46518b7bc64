#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "common/format.h"
#include "server/generator/grid/rare_mask.h"
#include "server/recipes/seed_code.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

std::shared_ptr<const Recipe> LoadRareChance() {
  return Recipe::Load("tests/server/recipes/rare_chance.toml").value();
}

std::string MakeRelicStage(const std::string& chance) {
  return "[[stage]]\nname = 'relics'\nkind = 'scatter'\nchance = '" + chance +
         "'\nitems = [{ object = 'relic' }]\n";
}

// Allows four standard deviations of a Poisson distribution.
void ExpectCountNear(size_t count, double mean) {
  EXPECT_NEAR(static_cast<double>(count), mean, 4 * std::sqrt(mean));
}

// A checksum of the relics' positions in the first 256 x 256 tiles.
std::pair<size_t, int64_t> SumRelics(const World& world) {
  const std::vector<Rect> relics =
      FindObjects(world, {0, 0, 256, 256}, "relic");
  int64_t sum = 0;
  for (const Rect& relic : relics) sum += (relic.x * 256) + relic.y;
  return {relics.size(), sum};
}

TEST(RareChance, IsWithinSamplingError) {
  for (const double chance : {0.000005, 0.00001, 0.00002, 0.0002}) {
    const World world = MakeRecipeWorld(
        *LoadRareChance(), 1, {{"probability", Format("{}", chance)}});
    ExpectCountNear(FindObjects(world, {0, 0, 4096, 4096}, "relic").size(),
                    chance * 4096 * 4096);
  }
}

TEST(RareChance, OneInABillionOccurs) {
  const World world =
      MakeRecipeWorld(*LoadRareChance(), 1, {{"probability", "1e-9"}});
  EXPECT_NE(
      world.fingerprint(),
      MakeRecipeWorld(
          *LoadRareChance()->WithVersion(RecipeVersion::kUnmetered).value(), 1,
          {{"probability", "1e-9"}})
          .fingerprint());
  // Generating enough tiles takes too long, so count in the kernel's masks.
  constexpr int64_t kSide = 2048;
  constexpr int64_t kMaskCount = 2048;
  Arena arena;
  size_t count = 0;
  for (int64_t i = 0; i < kMaskCount; ++i) {
    const Arena::Scope scope(arena);
    const Rect rect = {i * kSide, 0, kSide, kSide};
    const Mask mask =
        GenerateRareMask(arena, rect, 1, {FixedPoint::FromDouble(1e-9)->raw()});
    if (!mask.empty()) count += mask.Count(rect);
  }
  EXPECT_GT(count, 0);
  ExpectCountNear(count, 1e-9 * kSide * kSide * kMaskCount);
}

TEST(RareChance, SurvivesFormulasAndNamedStages) {
  const std::string stages =
      "[[stage]]\nname = 'n'\nkind = 'noise'\nshape = 'white'\n"
      "[[stage]]\nname = 'tiny'\nkind = 'formula'\nvalue = 'n / 150000'\n";
  const std::pair<const char*, double> mean_by_formula[] = {
      {"n * 0.000006", 0.000003},
      {"tiny * 2", 1.0 / 150000},
      {"mix(0.000007, 0.000001, n)", 0.000004},
      {"if(x % 2 == 0, 0.000006, 0)", 0.000003},
      {"if(chance(0.000005), 1, 0)", 0.000005}};
  for (const auto& [formula, mean] : mean_by_formula) {
    SCOPED_TRACE(formula);
    const World world = MakeTestWorld(stages + MakeRelicStage(formula));
    ExpectCountNear(FindObjects(world, {-99, -99, 4096, 4096}, "relic").size(),
                    mean * 4096 * 4096);
  }
}

TEST(RareChance, AppliesToSites) {
  const World world = MakeTestWorld(
      "[[stage]]\nname = 'a'\nkind = 'sites'\nspacing = 16\nchance = 0.000007\n"
      "object = 'shrine'");
  Area area;
  size_t count = 0;
  for (int64_t y = 0; y < 24; ++y) {
    ASSERT_TRUE(world
                    .Generate({0, y * 1024, 32768, 1024}, area,
                              {.layers = std::vector<int>()})
                    .ok());
    count += area.objects.size();
  }
  ExpectCountNear(count, 0.000007 * 24 * 64 * 2048);
}

TEST(RareChance, HasNoSeams) {
  const World world = MakeTestWorld(MakeRelicStage("0.00024"));
  const std::vector<Rect> relics =
      FindObjects(world, {-333, -333, 666, 666}, "relic");
  ASSERT_GT(relics.size(), 50);
  for (const Rect& relic : relics)
    EXPECT_THAT(FindObjects(world, relic, "relic"),
                testing::ElementsAre(relic));
}

// The expected values in the tests below are from release 0.1.0.

TEST(RareChance, LeavesOtherChancesUnchanged) {
  EXPECT_EQ(SumRelics(MakeRecipeWorld(*LoadRareChance(), 1,
                                      {{"probability", "0.00025"}})),
            std::pair(7UZ, int64_t{361101}));
  EXPECT_EQ(
      SumRelics(MakeTestWorld(MakeRelicStage("if(y < 256, 0.001, 1e-6)"))),
      std::pair(50UZ, int64_t{1660861}));
}

TEST(RareChance, ASeedCodeIdentifiesTheTilesOfItsRelease) {
  const auto decode = [](const std::string& code) {
    return DecodeSeedCode(code,
                          [](std::string_view) { return LoadRareChance(); })
        .value();
  };
  const auto make_world = [](const WorldSpec& spec) {
    return MakeRecipeWorld(*spec.recipe, spec.seed, spec.settings);
  };
  const std::string released_code = "rare_chance-110812GXJJZCEEV";
  const WorldSpec released = decode(released_code);
  EXPECT_EQ(SumRelics(make_world(released)), std::pair(7UZ, int64_t{361101}));
  EXPECT_EQ(make_world(released).fingerprint(), 0x68b9ec569cb6ca30U);
  EXPECT_EQ(EncodeSeedCode(released).value(), released_code);
  // Anyone can construct such a code, so it must not lift the work budget.
  EXPECT_EQ(released.recipe->version(), RecipeVersion::kRoundedChances);

  const WorldSpec current = {LoadRareChance(), 1, released.settings};
  EXPECT_NE(SumRelics(make_world(current)), SumRelics(make_world(released)));
  EXPECT_NE(make_world(current).fingerprint(), 0x68b9ec569cb6ca30U);
  EXPECT_EQ(make_world(decode(EncodeSeedCode(current).value())).digest(),
            make_world(current).digest());
}

TEST(Chance, OutsideItsRangeIsRejected) {
  const std::pair<const char*, const char*> error_by_formula[] = {
      {"2", "chance: must be from 0 to 1, not 2"},
      {"-0.000001", "chance: must be from 0 to 1, not -0.000001"},
      {"if(x > 0, 30, 0)", "must be from 0 to 1, not 30"},
      {"ramp(x, 0, 9) + 2", "must be from 0 to 1, not 2 to 3"},
      {"if(chance(45), 1, 0)",
       "chance(): argument `p`: must be from 0 to 1, not 45"}};
  for (const auto& [formula, error] : error_by_formula) {
    EXPECT_THAT(ParseWithLayer(MakeRelicStage(formula)).status().ToString(),
                testing::AllOf(testing::HasSubstr("test.toml:10:"),
                               testing::HasSubstr(error)));
  }
  EXPECT_TRUE(ParseWithLayer(MakeRelicStage("ramp(x, 0, 9) * 3 - 1")).ok());
}

}  // namespace
}  // namespace terrane
