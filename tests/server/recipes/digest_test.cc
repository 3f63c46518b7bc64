#include <gtest/gtest.h>

#include <memory>

#include "tests/support/fingerprint_collision.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

constexpr char kTwoSettings[] = R"toml(
[settings]
a = { default = 0, min = -2147483647, max = 2147483647 }
b = { default = 0, min = -2147483647, max = 2147483647 }

[[stage]]
name = "camps"
kind = "sites"
spacing = 16
object = "camp"
where = "x % 2 == if(a > 0, 1, 0)"
)toml";

TEST(Digest, SeparatesThePlansOfWorldsWithEqualFingerprints) {
  const auto recipe = ParseWithLayer(kTwoSettings).value();
  const Settings colliding = FindFingerprintCollision(*recipe);
  const std::shared_ptr<PlanCache> plans = MakePlanCache(kTestPlanBytes);
  const World first = recipe->MakeWorld(1, {}, plans).value();
  const World second = recipe->MakeWorld(1, colliding, plans).value();
  ASSERT_EQ(first.fingerprint(), second.fingerprint());
  EXPECT_NE(first.digest(), second.digest());
  int64_t parity = 0;
  for (const World& world : {first, second}) {
    const std::vector<Rect> camps = FindObjects(world, {0, 0, 99, 99}, "camp");
    EXPECT_FALSE(camps.empty());
    for (const Rect& camp : camps) EXPECT_EQ(camp.x % 2, parity);
    ++parity;
  }
}

TEST(Digest, IgnoresCommentsSeedsAndTheSpellingOfSettings) {
  const auto recipe = ParseWithLayer(kTwoSettings).value();
  const auto commented =
      ParseWithLayer(std::string(kTwoSettings) + "# A comment.").value();
  EXPECT_EQ(
      MakeRecipeWorld(*recipe, 1, {{"a", "2"}}).digest(),
      MakeRecipeWorld(*commented, 2, {{"a", "2.0"}, {"b", "0"}}).digest());
  EXPECT_NE(MakeRecipeWorld(*recipe, 1, {{"a", "2"}}).digest(),
            MakeRecipeWorld(*recipe, 1, {{"b", "2"}}).digest());
}

}  // namespace
}  // namespace terrane
