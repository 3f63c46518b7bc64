#include "common/color.h"

#include "gtest/gtest.h"

namespace terrane {
namespace {

TEST(ParseColor, ReadsEachHexadecimalForm) {
  EXPECT_EQ(ParseColor("#1aF"), (Rgba{{0x11, 0xaa, 0xff}, 0xff}));
  EXPECT_EQ(ParseColor("#12ab34"), (Rgba{{0x12, 0xab, 0x34}, 0xff}));
  EXPECT_EQ(ParseColor("#12AB3480"), (Rgba{{0x12, 0xab, 0x34}, 0x80}));
  EXPECT_EQ(ParseColor(""), Rgba());
}

TEST(ParseColor, RejectsMalformedText) {
  for (const char* text : {"#", "red", "123456", "#1234", "#12345g", "#-1-1-1",
                           "# 1 2 3", "#123456789"}) {
    EXPECT_EQ(ParseColor(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace terrane
