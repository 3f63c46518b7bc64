#include "server/recipes/seed.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "server/recipes/seed_code.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

using ::testing::HasSubstr;

uint64_t GetSeedValue(std::string_view input) {
  return ParseSeed(input).value().value;
}

TEST(Seeds, AnIntegerIsItsOwnValue) {
  EXPECT_EQ(GetSeedValue("4294967297"), 4294967297U);
  EXPECT_EQ(GetSeedValue("9007199254740993"), 9007199254740993U);
  EXPECT_EQ(GetSeedValue("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(GetSeedValue("-1"), UINT64_MAX);
  EXPECT_EQ(GetSeedValue("-9223372036854775808"), uint64_t{1} << 63);
  EXPECT_EQ(GetSeedValue(" 042\r\n"), 42);
}

TEST(Seeds, TextIsTrimmedNormalizedAndHashed) {
  EXPECT_EQ(GetSeedValue("\ufeff\u00a0cafe\u0301\u3000\n"),
            GetSeedValue("caf\u00e9"));
  EXPECT_EQ(ParseSeed(" a  b ").value().text, "a  b");
  EXPECT_NE(GetSeedValue("Cafe"), GetSeedValue("cafe"));
  EXPECT_NE(GetSeedValue("18446744073709551616"),
            GetSeedValue("18446744073709551617"));
  EXPECT_NE(GetSeedValue("1.0"), 1);
  EXPECT_NE(GetSeedValue(std::string_view("a\0b", 3)), GetSeedValue("a"));
  EXPECT_EQ(GetSeedValue("世界"), 8623208233050749173U);
}

TEST(Seeds, TextThatLooksEqualHasOneValue) {
  for (const char* input : {"\uff14\uff12", "4\u200b2", "\u200e42\u200f",
                            "\u200b 42", "\u2066\U0001d7d2\u00ad2\u2069"})
    EXPECT_EQ(GetSeedValue(input), 42) << input;
  for (const char* input : {"\u22125", "\uff0d5", "\u20135", "\u207b\u2075"})
    EXPECT_EQ(GetSeedValue(input), GetSeedValue("-5")) << input;
  EXPECT_EQ(ParseSeed("a\u00a0b").value().text, "a b");
  EXPECT_THAT(ParseSeed("\u200b").status().ToString(), HasSubstr("missing"));
}

TEST(Seeds, RejectInvalidInput) {
  EXPECT_THAT(ParseSeed(" \t").status().ToString(),
              HasSubstr("seed is missing"));
  EXPECT_THAT(ParseSeed("\xff").status().ToString(), HasSubstr("UTF-8"));
  EXPECT_THAT(ParseSeed(std::string(1025, 'a')).status().ToString(),
              HasSubstr("limit of 1024"));
}

absl::StatusOr<WorldSpec> DecodeWithRecipe(
    const std::string& code, const std::shared_ptr<const Recipe>& recipe) {
  return DecodeSeedCode(code,
                        [&](std::string_view name)
                            -> absl::StatusOr<std::shared_ptr<const Recipe>> {
                          if (name != recipe->name())
                            return absl::NotFoundError("no such recipe");
                          return recipe;
                        });
}

TEST(SeedCodes, RoundTripCaseInsensitively) {
  const auto island = FindPreset("island");
  const Settings changed = {{"frequency", "0.012345678"},
                            {"keep_largest", "false"},
                            {"width", "4096"}};
  for (const uint64_t seed : {uint64_t{0}, uint64_t{42}, UINT64_MAX}) {
    Settings given = changed;
    given["height"] = "128.0";
    const std::string code = EncodeSeedCode({island, seed, given}).value();
    for (const std::string& input :
         {code, absl::AsciiStrToLower(code),
          " " + absl::AsciiStrToUpper(code) + "\r\n"}) {
      const WorldSpec spec = DecodeWithRecipe(input, island).value();
      EXPECT_EQ(spec.seed, seed);
      EXPECT_EQ(spec.settings, changed);
    }
  }
  EXPECT_EQ(EncodeSeedCode({island, 42}).value().size(),
            std::string("island-").size() + 12);
}

// The codes and fingerprints in this test and the next are from release 0.1.0.
TEST(SeedCodes, OfPresetsSurviveReformatting) {
  const std::pair<std::string, uint64_t> released[] = {
      {"caves-11SFBTZY3MB", 0x001053b0f0715ac9},
      {"dungeon-11K98HMEA87", 0xcef092f34e5090bf},
      {"island-1182GX56RX6", 0x60c3406d068f43e9},
      {"overworld-11Z5AMWCMF4", 0x430e1a22b3dc9c92},
      {"runner-117X4KWX1HE", 0xe5dc290b7e238b04},
      {"sandbox-11EWJDVE9DD", 0x7045455468a61dbc}};
  for (const auto& [code, fingerprint] : released) {
    SCOPED_TRACE(code);
    const auto preset = FindPreset(code.substr(0, code.find('-')));
    EXPECT_EQ(MakeRecipeWorld(*preset).fingerprint(), fingerprint);
    EXPECT_EQ(EncodeSeedCode({preset, 1}).value(), code);
    // Indenting every line also indents the stamps.
    const std::string text =
        absl::StrReplaceAll(preset->text(), {{" > ", ">"},
                                             {" < ", "\t<  "},
                                             {"(", " ( "},
                                             {"\n", "  \n    "},
                                             {"#ffffff", "#FFFFFF"},
                                             {"octaves = 2", "octaves = '2'"}});
    const auto reformatted = Recipe::Parse(preset->name(), text, "a").value();
    EXPECT_TRUE(DecodeWithRecipe(code, reformatted).ok());
    EXPECT_EQ(EncodeSeedCode({reformatted, 1}).value(), code);
    EXPECT_EQ(reformatted->CheckBackwardCompatible(*preset, {}),
              absl::OkStatus());
  }
}

TEST(SeedCodes, OfAnUnchangedRecipeWorkWhateverItsFormatting) {
  const auto recipe = Recipe::Parse("tight", R"(
      [[layer]]
      name = "ground"
      tiles.floor = { id = 0, color = "#AABBCC" }
      [[stage]]
      name = "a"
      kind = "formula"
      value = "x>3")",
                                    "tight.toml")
                          .value();
  EXPECT_EQ(DecodeWithRecipe("tight-11TWE03S20C", recipe).value().seed, 1);
  EXPECT_EQ(MakeRecipeWorld(*recipe).fingerprint(), 0x4ba1ae4ef421a10fU);
}

TEST(SeedCodes, DependOnWhitespaceThatHasAMeaning) {
  const auto encode = [](const std::string& body) {
    return EncodeSeedCode({ParseWithLayer(body).value()}).value();
  };
  const auto encode_stamp = [&](const std::string& stamp) {
    return encode(
        "[[stage]]\nname = 'a'\nkind = 'scatter'\nchance = 1\nitems = [{ "
        "legend.m.tile = 'moss', stamp = '''" +
        stamp + "''' }]");
  };
  EXPECT_NE(encode_stamp("m\nm"), encode_stamp("m\n m"));
  EXPECT_NE(encode_stamp("m\nm"), encode_stamp("m\n\nm"));
  EXPECT_NE(encode("tiles.a = { id = 9, glyph = ' ' }"),
            encode("tiles.a = { id = 9, glyph = '' }"));
  EXPECT_NE(encode("tiles.a = { id = 9, properties.color = 'A' }"),
            encode("tiles.a = { id = 9, properties.color = 'a' }"));
}

TEST(SeedCodes, EveryTypoIsAnError) {
  const auto island = FindPreset("island");
  const std::string code = absl::AsciiStrToUpper(
      EncodeSeedCode({island, 123456789, {{"sea_level", "0.5"}}}).value());
  const auto expect_rejected = [&](const std::string& input) {
    if (input == code) return;
    EXPECT_FALSE(DecodeWithRecipe(input, island).ok()) << input;
  };
  for (size_t i = 0; i < code.size(); ++i) {
    for (const char c :
         std::string_view("0123456789ABCDEFGHJKMNPQRSTUVWXYZ-")) {
      expect_rejected(std::string(code).replace(i, 1, 1, c));
      expect_rejected(std::string(code).insert(i, 1, c));
    }
    expect_rejected(std::string(code).erase(i, 1));
    expect_rejected(code.substr(0, i));
    std::string swapped = code;
    std::swap(swapped[i], swapped[(i + 1) % code.size()]);
    expect_rejected(swapped);
  }
}

TEST(SeedCodes, SurviveNewCommentsButNotAChangedRecipe) {
  const auto parse_version = [](const std::string& body) {
    return Recipe::Parse("my-own_2", std::string(kTestLayer) + body, "own.toml")
        .value();
  };
  const std::string a = "a = { default = 1, min = -9, max = 9 }\n";
  const std::string b = "b = { default = 2, min = -9, max = 9 }\n";
  const std::string code =
      EncodeSeedCode(
          {parse_version("[settings]\n" + a + b), 5, {{"b", "-0.25"}}})
          .value();
  EXPECT_EQ(
      DecodeWithRecipe(code, parse_version("# Tidied.\n[settings]\n" + b + a))
          .value()
          .settings,
      (Settings{{"b", "-0.25"}}));
  const absl::Status changed =
      DecodeWithRecipe(code, parse_version("[settings]\n" + b)).status();
  EXPECT_EQ(changed.code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_THAT(changed.ToString(), HasSubstr("has changed"));
}

}  // namespace
}  // namespace terrane
