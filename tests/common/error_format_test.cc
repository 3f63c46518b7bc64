#include "common/error_format.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace terrane {
namespace {

TEST(SuggestName, SuggestsOnlyCloseNames) {
  const std::vector<std::string> known = {"at", "tile", "frequency", "a.moss"};
  const std::string list = " (one of: at, tile, frequency, a.moss)";
  for (const char* name : {"sqrt", "rotate", "x", "", "if"})
    EXPECT_EQ(SuggestName(name, known), list) << name;
  for (const char* name : {"tiel", "TILE", "tiles", "tle"})
    EXPECT_EQ(SuggestName(name, known), "; did you mean \"tile\"?" + list);
  EXPECT_EQ(SuggestName("freq", known), "; did you mean \"frequency\"?" + list);
  EXPECT_EQ(SuggestName("moss", known), "; did you mean \"a.moss\"?" + list);
}

}  // namespace
}  // namespace terrane
