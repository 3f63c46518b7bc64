// Regression tests for inputs found by fuzzing.

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/recipes/recipe.h"

namespace terrane {
namespace {

using ::testing::HasSubstr;

std::string GetParseError(const std::string& text) {
  return Recipe::Parse("r", text, "r.toml").status().ToString();
}

// Each reaches an assertion or an "unreachable" branch in toml++ 3.3.
TEST(FuzzFindingsTest, MalformedTomlIsAParseError) {
  for (const char* text : {"a = [}", "a = [1,,]", "[ = a", "[[[a]]]",
                           "a = [1a0------A 6 [", "a = 1 あ"}) {
    EXPECT_THAT(GetParseError(text), HasSubstr("r.toml:1: Error while parsing"))
        << text;
  }
  // TOML 1.1 allows this key, so the recipe's schema rejects it.
  EXPECT_THAT(GetParseError("aé = 1"), HasSubstr("r.toml:1: unknown key"));
}

}  // namespace
}  // namespace terrane
