#include "client/tools/sweep/sweep.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace terrane::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> ParseValues(const std::string& range) {
  return Sweep::Parse("key=" + range).value().values;
}

std::string GetParseError(const std::string& text) {
  return Sweep::Parse(text).status().ToString();
}

TEST(Sweep, StepsAreExactDecimals) {
  EXPECT_THAT(ParseValues("0.1:0.3:0.1"), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(ParseValues("-.05:0.1:0.05"),
              ElementsAre("-0.05", "0.00", "0.05", "0.10"));
  EXPECT_THAT(ParseValues("1:8:3"), ElementsAre("1", "4", "7"));
  EXPECT_THAT(ParseValues("5:5:1"), ElementsAre("5"));
}

TEST(Sweep, CountsDownWithAStepOfEitherSign) {
  EXPECT_THAT(ParseValues("3:1:1"), ElementsAre("3", "2", "1"));
  EXPECT_THAT(ParseValues("3:1:-1"), ElementsAre("3", "2", "1"));
}

TEST(Sweep, RejectsEndlessOrOversizedRanges) {
  EXPECT_EQ(ParseValues("1:256:1").size(), 256);
  EXPECT_THAT(GetParseError("k=0:256:1"),
              HasSubstr("257 values; the limit is 256"));
  EXPECT_THAT(GetParseError("k=-999999999999999999:999999999999999999:1"),
              HasSubstr("the limit"));
  EXPECT_THAT(GetParseError("k=0:1:0"), HasSubstr("does not lead"));
  EXPECT_THAT(GetParseError("k=0:1:-1"), HasSubstr("does not lead"));
}

TEST(Sweep, RejectsMalformedText) {
  for (const char* text :
       {"k", "=0:1:1", "k=0:1", "k=0:1:1:1", "k=::", "k=0:nan:1", "k=0:1.2.3:1",
        "k=0:1:-", "k=0:1:0.0000000000000000001"}) {
    EXPECT_THAT(GetParseError(text), HasSubstr("KEY=FROM:TO:STEP")) << text;
  }
}

}  // namespace
}  // namespace terrane::client
