#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/worlds.h"

namespace terrane {
namespace {

constexpr Rect kMap = {0, 0, 100, 70};

// Expects `condition` to be true exactly where `reference(x, y)` is.
void ExpectCondition(
    const std::string& condition,
    const std::function<bool(int64_t, int64_t)>& reference,
    const std::string& world = "[world]\nwidth = 100\nheight = 70\n",
    const Rect& rect = kMap) {
  const World compiled = MakeTestWorld(
      world + "[[stage]]\nname = 'a'\nkind = 'formula'\nvalue = '" + condition +
      "'");
  EXPECT_EQ(
      GenerateStageMask(compiled, "a", rect).cells,
      ReferenceGrid(rect, [&](Point p) { return reference(p.x, p.y); }).cells)
      << condition;
}

TEST(Formulas, EvaluateArithmeticPerTile) {
  ExpectCondition("x * 2 - y > 30",
                  [](auto x, auto y) { return (x * 2) - y > 30; });
  ExpectCondition("30 >= x + y + 1.5",
                  [](auto x, auto y) { return x + y <= 28; });
  ExpectCondition("floor(x / 3) == floor(y / 7)",
                  [](auto x, auto y) { return x / 3 == y / 7; });
  ExpectCondition("(x + y) % 5 != 1",
                  [](auto x, auto y) { return (x + y) % 5 != 1; });
  ExpectCondition("x / max(y, 1) < 2", [](auto x, auto y) {
    return x < 2 * std::max<int64_t>(y, 1);
  });
  ExpectCondition("(x / 8) * (y / 8) < 10",
                  [](auto x, auto y) { return x * y < 640; });
  ExpectCondition("abs(x - 50) + distance(y, 30) <= 9", [](auto x, auto y) {
    return std::abs(x - 50) + std::abs(y - 30) <= 9;
  });
  ExpectCondition("clamp(x, 20, 40) > mix(y, 100, 0.25)", [](auto x, auto y) {
    return 4 * std::clamp<int64_t>(x, 20, 40) > (3 * y) + 100;
  });
  ExpectCondition("if(x > y, x, y * 2) > 60",
                  [](auto x, auto y) { return (x > y ? x : y * 2) > 60; });
}

TEST(Formulas, EvaluateBooleanOperators) {
  ExpectCondition("10 < x <= 20 or not y > 3 and x != 50", [](auto x, auto y) {
    return (10 < x && x <= 20) || (y <= 3 && x != 50);
  });
  ExpectCondition("(x > 9.5) == (y < 9.5)",
                  [](auto x, auto y) { return (x > 9) == (y < 10); });
  ExpectCondition("if(x > 50, y > 10, y < 10)",
                  [](auto x, auto y) { return x > 50 ? y > 10 : y < 10; });
}

TEST(Formulas, ReadNeighboringTiles) {
  ExpectCondition("at(x > y, 3, -2)",
                  [](auto x, auto y) { return x + 3 > y - 2; });
  ExpectCondition("at(x + y * 2, -1, 4) > 80",
                  [](auto x, auto y) { return x - 1 + ((y + 4) * 2) > 80; });
  ExpectCondition("near(x == 64 and y == 9, 5, 2)", [](auto x, auto y) {
    return std::abs(x - 64) <= 5 && std::abs(y - 9) <= 2;
  });
  ExpectCondition("highest(x - y, 3, 6) > 20",
                  [](auto x, auto y) { return x - y + 9 > 20; });
  ExpectCondition("lowest(x + y, 7) > 20",
                  [](auto x, auto y) { return x + y - 14 > 20; });
  ExpectCondition("near(x == 120 and y == -9, 45, 30)",
                  [](auto x, auto y) { return x >= 75 && y <= 21; });
  ExpectCondition("highest(x, 40) + lowest(y, 9) > 90",
                  [](auto x, auto y) { return x + y + 31 > 90; });
  ExpectCondition("highest(if(x > 300, x, y), 5) > 20",
                  [](auto, auto y) { return y + 5 > 20; });
  ExpectCondition("blur(x >= 50 and y >= 30, 5, 2) > 0.5", [](auto x, auto y) {
    return std::clamp<int64_t>(x - 44, 0, 11) *
               std::clamp<int64_t>(y - 27, 0, 5) * 2 >
           55;
  });
}

TEST(Formulas, UseAnEndlessAxisAtAnyDistance) {
  const Rect distant_rect = {1'999'999'950, -2'000'000'020, 100, 40};
  ExpectCondition(
      "x >= 2000000000", [](auto x, auto) { return x >= 2'000'000'000; }, "",
      distant_rect);
  ExpectCondition(
      "y % 7 == 2", [](auto, auto y) { return y % 7 == -5; }, "", distant_rect);
  ExpectCondition(
      "ramp(x, 2000000016, 1999999984) > 0.25",
      [](auto x, auto) { return x < 2'000'000'008; }, "", distant_rect);
  ExpectCondition(
      "ramp(x, -2147483647, 2147483647) > 0.96",
      [](auto, auto) { return true; }, "", distant_rect);
}

TEST(Formulas, ReadLayersAsOfTheirStage) {
  const World world = MakeTestWorld(R"toml(
[[stage]]
name = "first"
kind = "paint"
rules = [{ tile = "moss", where = "x < 2" }, { tile = "wall", where = "x < 6" }]
[[stage]]
name = "then"
kind = "formula"
value = "solid"
[[stage]]
name = "second"
kind = "paint"
rules = [{ tile = "floor", where = "x == 3" }, { tile = "rock", where = "at(ground.wall, -1, 0)" }]
[[stage]]
name = "now"
kind = "formula"
value = "solid"
)toml");
  const Rect row = {0, 0, 8, 1};
  EXPECT_EQ(GenerateGroundLayer(world, row).cells,
            (std::vector{3, 3, 1, 0, 2, 2, 2, 0}));
  EXPECT_EQ(GenerateStageMask(world, "then", row).cells,
            (std::vector{0, 0, 1, 1, 1, 1, 0, 0}));
  EXPECT_EQ(GenerateStageMask(world, "now", row).cells,
            (std::vector{0, 0, 1, 0, 1, 1, 1, 0}));
}

TEST(Formulas, ChanceCallsAreIndependent) {
  const World world = MakeTestWorld(
      "[[stage]]\nname = 'a'\nkind = 'formula'\nvalue = 'chance(0.5) and "
      "chance(0.2)'");
  EXPECT_NEAR(GenerateStageMask(world, "a", {-100, -100, 200, 200}).Count(),
              4000, 250);
}

}  // namespace
}  // namespace terrane
