// Long tracks, checked by the independent search of `terrane verify`.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/areas.h"
#include "gmock/gmock.h"
#include "server/generator/grid/hash.h"
#include "server/recipes/presets.h"
#include "tests/client/tools/verify/verify_fixture.h"

namespace terrane::client {
namespace {

using ::testing::IsEmpty;

Settings MakeGapSettings(int min_gap, int max_gap, int rate,
                         Settings settings = {}) {
  for (const std::string kind : {"pillar", "low", "hanging", "breakable"}) {
    settings[kind + "_min_gap"] = absl::StrCat(min_gap);
    settings[kind + "_max_gap"] = absl::StrCat(max_gap);
    settings[kind + "_rate"] = absl::StrCat(rate);
  }
  return settings;
}

struct TrackCase {
  std::string name;
  Settings settings;
  int64_t first_column = 0;
};

constexpr int64_t kMillion = 1'000'000;

class MillionColumnsTest : public VerifyFixture,
                           public testing::WithParamInterface<TrackCase> {};

TEST_P(MillionColumnsTest, SatisfyEveryRuleAndAreTraversable) {
  ref.set_recipe("runner");
  SetSettings(GetParam().settings);
  const uint32_t lanes = client.DescribeWorld(ref).value().height();
  EXPECT_THAT(
      FindViolations(MakeArea(GetParam().first_column, 0, kMillion, lanes)),
      IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    Runner, MillionColumnsTest,
    testing::ValuesIn(std::vector<TrackCase>{
        {"Defaults"},
        {"MinGapZero", MakeGapSettings(0, 4, 50)},
        {"MaximumDensity", MakeGapSettings(0, 0, 100, {{"lanes", "4"}})},
        {"MinGapEqualsMaxGap", MakeGapSettings(5, 5, 30)},
        {"TwoLanes",
         MakeGapSettings(0, 4, 50, {{"lanes", "2"}, {"train_rate", "9"}})},
        {"FiveLanes", {{"lanes", "5"}}},
        {"TrainsAndBarriers", {{"train_rate", "5"}, {"barrier_rate", "5"}}},
        {"SlowPlayer",
         {{"switch_columns", "6"},
          {"jump_columns", "9"},
          {"slide_columns", "7"},
          {"strike_columns", "1"},
          {"barrier_rate", "50"}}},
        {"DensityRamp", {{"ramp", "900000"}}},
        {"Finite", {{"length", "1000000"}, {"train_rate", "50"}}},
        {"AtColumnTwoBillion",
         {{"train_rate", "5"}, {"barrier_rate", "5"}},
         1'999'500'000},
        {"LastColumns",
         {{"train_rate", "50"}},
         int64_t{INT32_MAX} + 1 - kMillion},
    }),
    [](const auto& test) { return test.param.name; });

using TrackRulesTest = VerifyFixture;

TEST_F(TrackRulesTest, HoldForRandomKindsAndPlayers) {
  HashRng rng(7);
  const auto line = [&](const char* key, int64_t low, int64_t high) {
    return absl::StrCat(key, " = ", rng.NextInRange(low, high), "\n");
  };
  std::string head = FindPreset("runner")->text();
  head.erase(head.find("[[stage]]"));
  for (int round = 0; round < 200; ++round) {
    const int64_t lanes = rng.NextInRange(2, 6);
    const int64_t length = rng.NextInRange(32, 12000);
    std::string text =
        head + "[[stage]]\nname = 't'\nkind = 'track'\ncoin = 'coin'\n";
    for (const char* key : {"switch_columns", "jump_columns", "slide_columns",
                            "strike_columns", "straight", "start"})
      text += line(key, 1, 12);
    text += line("clearance", 0, 4);
    for (int64_t kind = rng.NextInRange(1, 6); kind > 0; --kind) {
      constexpr const char* kPasses[] = {"none", "jump", "slide", "strike"};
      const int64_t min_gap =
          rng.NextInRange(0, 5) * rng.NextInRange(0, 1 + (round % 20));
      absl::StrAppend(&text,
                      "[[stage.obstacles]]\ntile = 'low'\nobject = 'kind", kind,
                      "'\npass = '", kPasses[rng.NextInRange(0, 3)],
                      "'\nmin_gap = ", min_gap, "\n");
      text += line("max_gap", min_gap, min_gap + (round % 9));
      text += line("rate", 1, 100);
      text += absl::StrCat("lanes = 'min(lanes - 1, ", rng.NextInRange(1, 4),
                           ")'\n");
      text += line("min_length", 1, 4);
      text += line("max_length", 4, 9);
    }
    ref.set_recipe_text(text);
    SetSettings(
        {{"lanes", absl::StrCat(lanes)}, {"length", absl::StrCat(length)}});
    ASSERT_THAT(FindViolations(MakeArea(0, 0, length, lanes)), IsEmpty())
        << lanes << " lanes of " << length << "\n"
        << text.substr(head.size());
  }
}

}  // namespace
}  // namespace terrane::client
