// Each promise is violated deliberately, and must be reported at the right
// position.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/areas.h"
#include "client/tools/verify/promise_checks.h"
#include "gmock/gmock.h"
#include "server/recipes/presets.h"
#include "tests/client/tools/verify/verify_fixture.h"

namespace terrane::client {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

std::string MakePaintStage(const std::string& tile, const std::string& where) {
  static int count = 0;
  return absl::StrCat("[[stage]]\nname = 'paint", ++count,
                      "'\nkind = 'paint'\nrules = [{ tile = '", tile,
                      "', where = '", where, "' }]\n");
}

std::string MakeObjectStage(const std::string& object, int x, int y) {
  return absl::StrCat("[[stage]]\nname = 'put_", object,
                      "'\nkind = 'spawn'\nobject = '", object,
                      "'\nnear_x = ", x, "\nnear_y = ", y,
                      "\nradius = 0\nclearance = 0\n");
}

// Walls around the 3x3 tiles at 20,20.
std::string MakeEnclosureStage() {
  return MakePaintStage(
      "rock",
      "19 <= x <= 23 and 19 <= y <= 23 and not (20 <= x <= 22 and 20 "
      "<= y <= 22)");
}

class ViolationTest : public VerifyFixture {
 protected:
  // An endless open world, with the spawn at 0,0 unless `spawn` says otherwise.
  void SetRecipe(const std::string& promise, const std::string& stages,
                 const std::string& spawn = MakeObjectStage("spawn", 0, 0)) {
    ref.set_recipe_text(absl::StrCat("promise = [{ ", promise, " }]\n", R"(
        [[layer]]
        name = "ground"
        tiles.air = { id = 0 }
        tiles.rock = { id = 1, solid = true }
        tiles.ore = { id = 2, solid = true }
        tiles.water = { id = 3 }
        tiles.tree = { id = 300 }
        )",
                                     spawn, stages));
  }

  std::vector<std::string> VerifyRecipe(
      const std::string& promise, const std::string& stages,
      const std::string& spawn = MakeObjectStage("spawn", 0, 0)) {
    SetRecipe(promise, stages, spawn);
    return FindViolations(MakeArea(-32, -32, 64, 64));
  }

  std::string GetRecipeError(const std::string& promise) {
    SetRecipe(promise, "");
    return client.DescribeWorld(ref).status().ToString();
  }
};

TEST_F(ViolationTest, OneRegionFindsAnEnclosedComponent) {
  EXPECT_THAT(VerifyRecipe("kind = 'one_region'", ""), IsEmpty());
  EXPECT_THAT(VerifyRecipe("kind = 'one_region'", MakeEnclosureStage()),
              ElementsAre("one_region 20,20: 9 walkable tiles are not "
                          "connected to the main region"));
  EXPECT_THAT(FindViolations(MakeArea(21, 21, 1, 1)),
              ElementsAre(StartsWith("one_region 21,21")));
  EXPECT_THAT(
      VerifyRecipe("kind = 'one_region', when = false", MakeEnclosureStage()),
      IsEmpty());
}

TEST_F(ViolationTest, OneRegionFollowsPathsAsFarAsTheDetour) {
  const std::string wall = MakePaintStage("rock", "x == 9 and y != 131");
  EXPECT_THAT(VerifyRecipe("kind = 'one_region', detour = 100", wall),
              IsEmpty());
  EXPECT_THAT(VerifyRecipe("kind = 'one_region', detour = 99", wall),
              ElementsAre(AllOf(StartsWith("one_region 10,-32"),
                                HasSubstr("within the detour"))));
}

TEST_F(ViolationTest, TheEndOfTheRangeIsNotCountedAgainstConnectivity) {
  ref.set_recipe("caves");
  for (const int64_t x : {int64_t{INT32_MAX} - 191, int64_t{INT32_MIN}}) {
    EXPECT_THAT(FindViolations(MakeArea(x, 0, 192, 192)), IsEmpty());
    EXPECT_THAT(FindViolations(MakeArea(0, x, 192, 192)), IsEmpty());
  }
  // An enclosed component is still reported there.
  SetRecipe("kind = 'one_region'",
            MakePaintStage("rock",
                           "2147483640 <= x <= 2147483642 and 0 <= y <= 2 and "
                           "not (x == 2147483641 and y == 1)"));
  EXPECT_THAT(FindViolations(MakeArea(INT32_MAX - 31, 0, 32, 32)),
              ElementsAre(StartsWith("one_region 2147483641,1")));
}

TEST_F(ViolationTest, ReachableRequiresTheObjectOfASpawnStage) {
  ref.set_recipe_text(
      Recipe::Load("tests/client/tools/verify/missing_boss.toml")
          .value()
          ->text());
  EXPECT_THAT(FindViolations(MakeArea(0, 0, 64, 64)),
              ElementsAre(StartsWith("reachable 0,0: there is no boss")));
  // The object need not be in the checked area.
  EXPECT_THAT(VerifyRecipe("kind = 'reachable', objects = 'boss'",
                           MakeObjectStage("boss", 90'000, -7)),
              IsEmpty());
}

TEST_F(ViolationTest, DiagonalCellsAreNotConnected) {
  EXPECT_THAT(VerifyRecipe("kind = 'one_region'",
                           MakeEnclosureStage() +
                               MakePaintStage("air", "x == 19 and y == 19")),
              ElementsAre(StartsWith("one_region 20,20")));
}

TEST_F(ViolationTest, SafeSpawn) {
  const std::string rock = MakePaintStage("rock", "x == 2 and y == -2");
  EXPECT_THAT(VerifyRecipe("kind = 'safe_spawn', region = 100000", rock),
              IsEmpty());
  EXPECT_THAT(VerifyRecipe("kind = 'safe_spawn', clearance = 2", rock),
              ElementsAre(StartsWith("safe_spawn 2,-2: a solid tile")));
  EXPECT_THAT(
      VerifyRecipe("kind = 'safe_spawn', region = 9", MakeEnclosureStage(),
                   MakeObjectStage("spawn", 21, 21)),
      IsEmpty());
  EXPECT_THAT(
      VerifyRecipe("kind = 'safe_spawn', region = 10", MakeEnclosureStage(),
                   MakeObjectStage("spawn", 21, 21)),
      ElementsAre(StartsWith("safe_spawn 21,21: only 9 tiles")));
  EXPECT_THAT(VerifyRecipe("kind = 'safe_spawn'", "", ""),
              ElementsAre(HasSubstr("there is no spawn")));
}

TEST_F(ViolationTest, SurfaceSpawn) {
  const std::string promise = "kind = 'surface_spawn', liquids = 'water'";
  const std::string ground = MakePaintStage("rock", "y > 0");
  EXPECT_THAT(VerifyRecipe(promise, ground), IsEmpty());
  EXPECT_THAT(VerifyRecipe(promise, MakePaintStage("rock", "y > 1")),
              ElementsAre(StartsWith("surface_spawn 0,1")));
  EXPECT_THAT(
      VerifyRecipe(promise, ground + MakePaintStage("rock", "y == -300")),
      ElementsAre(StartsWith("surface_spawn 0,-300: a solid tile")));
  EXPECT_THAT(VerifyRecipe(promise, ground + MakePaintStage("water", "y == 0")),
              ElementsAre("surface_spawn 0,0: the spawn is under a liquid"));
}

TEST_F(ViolationTest, ReachableObject) {
  const std::string promise = "kind = 'reachable', objects = 'chest'";
  EXPECT_THAT(VerifyRecipe(promise, MakeEnclosureStage() +
                                        MakeObjectStage("chest", 24, 21)),
              IsEmpty());
  EXPECT_THAT(
      VerifyRecipe(promise,
                   MakeEnclosureStage() + MakeObjectStage("chest", 22, 21)),
      ElementsAre(
          "reachable 22,21: no path leads to this chest from the spawn"));
  EXPECT_THAT(
      VerifyRecipe(promise,
                   MakeEnclosureStage() + MakeObjectStage("chest", 22, 21),
                   MakeObjectStage("spawn", 9000, 0)),
      ElementsAre(StartsWith("reachable 22,21")));
}

TEST_F(ViolationTest, ReachableFromAnotherObject) {
  const std::string promise =
      "kind = 'reachable', objects = 'quest', from = 'gate'";
  const std::string quest =
      MakeEnclosureStage() + MakeObjectStage("quest", 22, 22);
  EXPECT_THAT(VerifyRecipe(promise, quest + MakeObjectStage("gate", 20, 20)),
              IsEmpty());
  EXPECT_THAT(
      VerifyRecipe(promise, quest + MakeObjectStage("gate", 18, 20)),
      ElementsAre(
          "reachable 22,22: no path leads to this quest from outside a gate"));
}

TEST_F(ViolationTest, SolidTilesAreReachedFromBesideOrThroughEachOther) {
  const std::string promise = "kind = 'reachable', tiles = 'ore'";
  EXPECT_THAT(VerifyRecipe(promise, MakePaintStage("ore", "x > 5 and y > 5")),
              IsEmpty());
  EXPECT_THAT(
      VerifyRecipe(promise, MakeEnclosureStage() +
                                MakePaintStage("ore", "x == 21 and y == 21")),
      ElementsAre(StartsWith("reachable 21,21")));
}

TEST_F(ViolationTest, NearSpawnCountsStepsAroundWalls) {
  const std::string stages = MakeObjectStage("monster", 4, 0) +
                             MakePaintStage("rock", "x == 2 and -3 < y < 3") +
                             MakePaintStage("ore", "x == -11 and y == 0");
  const std::string promise =
      "kind = 'near_spawn', objects = 'monster', tiles = 'ore', steps = ";
  EXPECT_THAT(VerifyRecipe(promise + "10", stages), IsEmpty());
  EXPECT_THAT(VerifyRecipe(promise + "9", stages),
              ElementsAre(StartsWith("near_spawn 0,0: no monster"),
                          StartsWith("near_spawn 0,0: no ground.ore")));
}

TEST_F(ViolationTest, Grounded) {
  const std::string promise = "kind = 'grounded', tiles = 'tree'";
  const std::string ground = MakePaintStage("rock", "y >= 100");
  const std::string tall =
      ground + MakePaintStage("tree", "x == 5 and 7 <= y < 100");
  EXPECT_THAT(VerifyRecipe(promise, tall), IsEmpty());
  EXPECT_THAT(VerifyRecipe(promise + ", on = 'ore'", tall),
              ElementsAre(StartsWith("grounded 5,7")));
  EXPECT_THAT(
      VerifyRecipe(promise,
                   ground + MakePaintStage("tree", "x == 5 and 7 <= y < 99")),
      ElementsAre(StartsWith("grounded 5,7")));
}

TEST_F(ViolationTest, Held) {
  const std::string promise = "kind = 'held', liquids = 'water'";
  const std::string pond = MakePaintStage("rock", "y > 0") +
                           MakePaintStage("water", "y == 1 and 3 < x < 9");
  EXPECT_THAT(VerifyRecipe(promise, pond), IsEmpty());
  EXPECT_THAT(
      VerifyRecipe(promise, pond + MakePaintStage("air", "x == 5 and y == 2")),
      ElementsAre("held 5,1: this liquid has nothing beneath it"));
  EXPECT_THAT(VerifyRecipe(promise, pond + MakePaintStage("air", "x == 9")),
              ElementsAre(AllOf(StartsWith("held 8,1"), HasSubstr("side"))));
}

TEST_F(ViolationTest, RejectsInvalidPromisesWithTheCause) {
  EXPECT_THAT(GetRecipeError("kind = 'one_regoin'"),
              AllOf(HasSubstr(":1:"), HasSubstr("\"one_region\"")));
  EXPECT_THAT(GetRecipeError("kind = 'held', liquids = 'watr'"),
              HasSubstr("\"water\""));
  EXPECT_THAT(GetRecipeError("kind = 'held', liquids = []"),
              HasSubstr("names is 0; it must be from 1 to 256"));
  EXPECT_THAT(GetRecipeError("kind = 'reachable', objects = 'spwn'"),
              HasSubstr("\"spawn\""));
  EXPECT_THAT(GetRecipeError("kind = 'reachable'"),
              HasSubstr("has no targets"));
  EXPECT_THAT(GetRecipeError("kind = 'one_region', when = 'x > 1'"),
              HasSubstr("settings only"));
  EXPECT_THAT(GetRecipeError("kind = 'one_region', steps = 1"),
              HasSubstr("unknown key"));
}

TEST_F(ViolationTest, Seams) {
  const v1::World world = client.DescribeWorld(ref).value();
  const auto check = [&](const std::vector<int>& widths) {
    std::vector<v1::Chunk> chunks;
    for (const int width : widths) {
      v1::Chunk& chunk = chunks.emplace_back();
      chunk.set_x(static_cast<int>(chunks.size()) - 2);
      if (width == 0) continue;
      v1::Object& object = *chunk.add_objects();
      object.set_kind("house");
      object.set_x(-3);
      object.set_width(width);
      object.set_height(1);
    }
    Verifier verifier(client, ref, world, {});
    CheckSeams(chunks, verifier);
    return verifier.violations().empty()
               ? ""
               : absl::StrCat(verifier.violations()[0].x, " ",
                              verifier.violations()[0].cause);
  };
  EXPECT_EQ(check({6, 6, 0}), "");
  EXPECT_EQ(check({6}), "");
  EXPECT_EQ(check({6, 0, 0}), "-3 house 0 is missing from chunk 0,0");
  EXPECT_EQ(check({6, 7, 0}), "-3 house 0 is a different object in chunk 0,0");
  EXPECT_EQ(check({6, 6, 6}),
            "-3 house 0 is listed by, but lies outside, chunk 1,0");
}

class TrackViolationTest : public VerifyFixture {
 protected:
  // The runner, with only pillars unless `settings` adds more.
  std::vector<std::string> VerifyRecipe(const std::string& stages,
                                        Settings settings = {}, int64_t x = 0) {
    ref.set_recipe_text(FindPreset("runner")->text() + stages);
    settings.insert(
        {{"low_rate", "0"}, {"hanging_rate", "0"}, {"breakable_rate", "0"}});
    SetSettings(settings);
    return FindViolations(MakeArea(x, 0, 1000, 3));
  }
};

TEST_F(TrackViolationTest, DeadEnd) {
  EXPECT_THAT(VerifyRecipe(""), IsEmpty());
  EXPECT_THAT(VerifyRecipe(MakePaintStage("pillar", "x == 500")),
              Contains(StartsWith("track 500,0: a dead end")));
  EXPECT_THAT(VerifyRecipe(MakePaintStage("wall", "x == 2000000500"), {},
                           2'000'000'000),
              Contains(StartsWith("track 2000000500,0: a dead end")));
}

TEST_F(TrackViolationTest, DeadEndsDependOnThePlayersTimings) {
  const std::string swerve =
      MakePaintStage("wall", "(x == 4 and y > 0) or (x == 7 and y == 0)");
  EXPECT_THAT(VerifyRecipe(swerve),
              ElementsAre(HasSubstr("the coins cannot be followed")));
  EXPECT_THAT(VerifyRecipe(swerve, {{"switch_columns", "3"}}),
              ElementsAre(StartsWith("track 7,0: a dead end")));
  const std::string trench = MakePaintStage("low", "4 <= x <= 7 and y >= 0") +
                             MakePaintStage("hanging", "x == 8");
  const Settings both = {{"low_rate", "1"}, {"hanging_rate", "1"}};
  EXPECT_THAT(VerifyRecipe(trench, both),
              testing::Not(Contains(HasSubstr("a dead end"))));
  Settings long_jumps = both;
  long_jumps["jump_columns"] = "9";
  EXPECT_THAT(VerifyRecipe(trench, long_jumps),
              Contains(StartsWith("track 4,0: a dead end")));
}

TEST_F(TrackViolationTest, InterruptedCoinPath) {
  EXPECT_THAT(
      VerifyRecipe(MakePaintStage("coins.none", "x == 700")),
      Contains(StartsWith("track 700,0: the coins cannot be followed")));
}

TEST_F(TrackViolationTest, PlacementRules) {
  const auto with = [&](const std::string& where) {
    return VerifyRecipe(MakePaintStage("free", "90 < x < 110") +
                        MakePaintStage("pillar", where));
  };
  EXPECT_THAT(
      with("x == 3 and y == 0"),
      Contains("track 3,0: obstacles.pillar is in the first 16 columns"));
  EXPECT_THAT(with("x == 100 and y != 1"),
              Contains(StartsWith("track 100,2: a column has more than one")));
  EXPECT_THAT(
      with("(x == 100 or x == 102) and y == 0"),
      Contains(StartsWith("track 100,0: obstacles.pillar lacks 2 free cells")));
  EXPECT_THAT(with("(x == 100 or x == 103) and y == 0"),
              Contains(AllOf(StartsWith("track 103,0"),
                             HasSubstr("is 2, below min_gap of 3"))));
  EXPECT_THAT(with("false"),
              ElementsAre(ContainsRegex(
                  "track (8|9)[0-9],.: one more obstacles.pillar fits")));
}

TEST_F(TrackViolationTest, TrainWithMissingTiles) {
  EXPECT_THAT(VerifyRecipe(MakePaintStage("free", "x % 4 == 0"),
                           {{"train_rate", "50"}}),
              Contains(HasSubstr("object does not match its tiles")));
}

}  // namespace
}  // namespace terrane::client
