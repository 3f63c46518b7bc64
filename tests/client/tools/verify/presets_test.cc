// Every preset and example satisfies its promises.

#include "server/recipes/presets.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cpp/areas.h"
#include "gmock/gmock.h"
#include "server/generator/grid/hash.h"
#include "tests/client/tools/verify/verify_fixture.h"

namespace terrane::client {
namespace {

using ::testing::IsEmpty;

std::vector<std::string> ListRecipeNames() {
  const std::vector<std::string_view> presets = GetPresetNames();
  std::vector<std::string> names(presets.begin(), presets.end());
  for (const auto& file : std::filesystem::directory_iterator("examples")) {
    if (file.path().extension() == ".toml") names.push_back(file.path().stem());
  }
  return names;
}

// Often returns an end of the range; otherwise integers are log-uniform.
std::string MakeRandomValue(const Setting& setting, HashRng& rng) {
  const int64_t choice = rng.NextInRange(0, 7);
  if (setting.type == Setting::Type::kBool)
    return choice < 4 ? "true" : "false";
  if (choice == 0) return absl::StrCat(setting.min);
  if (setting.type == Setting::Type::kNumber) {
    const auto share =
        static_cast<double>(choice == 1 ? 100 : rng.NextInRange(0, 100));
    return absl::StrCat(setting.min +
                        ((setting.max - setting.min) * share / 100));
  }
  const auto span = static_cast<int64_t>(setting.max - setting.min);
  const int64_t bits =
      choice == 1
          ? 0
          : rng.NextInRange(0, std::bit_width(static_cast<uint64_t>(span)) - 1);
  return absl::StrCat(static_cast<int64_t>(setting.min) +
                      rng.NextInRange(0, span >> std::max<int64_t>(bits, 0)));
}

class RecipeTest : public VerifyFixture,
                   public testing::WithParamInterface<std::string> {
 protected:
  RecipeTest() {
    ref.set_recipe(GetParam());
    if (recipe) return;
    recipe = Recipe::Load("examples/" + GetParam() + ".toml").value();
    ref.set_recipe_text(recipe->text());
  }

  // Around the spawn for even rounds, and anywhere in the world for odd ones.
  v1::Area ChooseArea(const v1::World& world, int round) {
    const int64_t rows =
        world.height() > 0 ? std::min(world.height(), 192U) : 192;
    v1::Area area = AroundSpawn(world, rows < 192 ? 1024 : 192, rows);
    if (round % 2 == 0) return area;
    const v1::Bounds& bounds = world.bounds();
    area.set_x(
        rng.NextInRange(bounds.min_x(), bounds.max_x() - (area.width() - 1)));
    area.set_y(
        rng.NextInRange(bounds.min_y(), bounds.max_y() - (area.height() - 1)));
    return area;
  }

  std::shared_ptr<const Recipe> recipe = FindPreset(GetParam());
  HashRng rng{1};
};

TEST_P(RecipeTest, SatisfiesItsPromisesOverManySeeds) {
  const int seeds = FindPreset(GetParam()) ? 1000 : 100;
  for (int seed = 0; seed < seeds; ++seed) {
    ref.set_seed(absl::StrCat(seed));
    const v1::World world = client.DescribeWorld(ref).value();
    ASSERT_GT(world.promises_size(), 0);
    const v1::Area area = ChooseArea(world, seed);
    ASSERT_THAT(FindViolations(area), IsEmpty())
        << "seed " << seed << ", " << area.ShortDebugString();
  }
}

TEST_P(RecipeTest, SatisfiesItsPromisesAtRandomSettings) {
  constexpr int kRounds = 150;
  int with_spawn = 0;
  for (int round = 0; round < kRounds;) {
    Settings settings;
    for (const Setting& setting : recipe->settings()) {
      if (rng.NextInRange(0, 2) > 0)
        settings[setting.name] = MakeRandomValue(setting, rng);
    }
    SetSettings(settings);
    ref.set_seed(absl::StrCat(rng.Next()));
    const absl::StatusOr<v1::World> world = client.DescribeWorld(ref);
    if (!world.ok()) {
      // Two settings can conflict, such as a minimum above its maximum.
      ASSERT_THAT(world.status().ToString(),
                  testing::AnyOf(testing::HasSubstr("is greater than"),
                                 testing::HasSubstr("corridor_width")));
      continue;
    }
    const v1::Area area = ChooseArea(*world, round++);
    std::vector<std::string> violations = FindViolations(area);
    with_spawn += world->has_spawn() ? 1 : 0;
    // Extreme settings may leave no spawn, if the reason is given.
    ASSERT_NE(world->has_spawn(), !world->no_spawn_reason().empty());
    std::erase_if(violations, [](const std::string& violation) {
      return violation.contains("there is no spawn");
    });
    EXPECT_THAT(violations, IsEmpty())
        << "--seed " << ref.seed() << " --set "
        << absl::StrJoin(settings, " --set ", absl::PairFormatter("=")) << ", "
        << area.ShortDebugString();
  }
  EXPECT_GT(with_spawn, kRounds * 2 / 3);
}

INSTANTIATE_TEST_SUITE_P(All, RecipeTest, testing::ValuesIn(ListRecipeNames()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace terrane::client
