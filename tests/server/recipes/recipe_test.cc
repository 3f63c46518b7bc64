#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <regex>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "common/file_io.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// `body` starts on line 7.
std::string GetRecipeError(const std::string& body) {
  return std::string(ParseWithLayer(body).status().message());
}

// `keys` start on line 10.
std::string MakeStage(const std::string& kind, const std::string& keys,
                      const std::string& name = "a") {
  return "[[stage]]\nname = '" + name + "'\nkind = '" + kind + "'\n" + keys +
         "\n";
}

std::string MakeFormulaStage(const std::string& value) {
  return MakeStage("formula", "value = '" + value + "'");
}

std::string Repeat(int count, const std::string& text) {
  std::string result;
  for (int i = 0; i < count; ++i) {
    result += absl::StrReplaceAll(
        text, {{"<i>", std::to_string(i)}, {"<next>", std::to_string(i + 1)}});
  }
  return result;
}

TEST(Presets, EqualTheFilesInTheirDirectory) {
  std::map<std::string, std::string> files;
  for (const auto& file :
       std::filesystem::directory_iterator("server/recipes/presets")) {
    files[file.path().stem().string()] =
        ReadFile(file.path(), kMaxRecipeBytes).value();
  }
  std::map<std::string, std::string> embedded;
  for (const std::string_view name : GetPresetNames())
    embedded[std::string(name)] = FindPreset(name)->text();
  EXPECT_EQ(embedded, files);
  EXPECT_TRUE(std::ranges::is_sorted(GetPresetNames()));
}

TEST(Recipes, FingerprintIgnoresFormatting) {
  for (const std::string_view name : GetPresetNames()) {
    const auto original = FindPreset(name);
    const std::string& text = original->text();
    for (const std::string& reformatted :
         {"\xef\xbb\xbf" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
          text.substr(0, text.size() - 1),
          absl::StrReplaceAll(
              text, {{"\n[[", "\n\n\t [["}, {"]]\n", "]]  # note\n"}}),
          std::regex_replace(text, std::regex(R"((\n\w+ = \d+)(?=\n))"),
                             "$1.0")}) {
      EXPECT_EQ(
          Recipe::Parse(name, reformatted, "saved.toml").value()->fingerprint(),
          original->fingerprint())
          << name;
    }
  }
}

TEST(Recipes, ErrorHasFileLineCauseAndSuggestion) {
  EXPECT_THAT(
      GetRecipeError(MakeStage("noise", "\nfrequncy = 0.1")),
      StartsWith(
          R"(test.toml:11: stage "a": unknown key "frequncy"; did you mean "frequency"?)"));
  EXPECT_THAT(
      GetRecipeError(MakeStage("nois", "")),
      StartsWith(
          R"(test.toml:9: stage "a": unknown kind "nois"; did you mean "noise"?)"));
  EXPECT_THAT(
      GetRecipeError(MakeStage(
          "paint", "rules = [\n{ tile = 'wall' },\n{ tile = 'mos' }]")),
      StartsWith(
          R"(test.toml:12: stage "a": rules 2: tile: unknown tile "mos"; did you mean "moss"?)"));
  EXPECT_THAT(
      GetRecipeError(MakeFormulaStage("soild")),
      AllOf(StartsWith("test.toml:10:"), HasSubstr("did you mean \"solid\"")));
  EXPECT_THAT(GetRecipeError(MakeStage("SITES", "")),
              HasSubstr("did you mean \"sites\""));
  EXPECT_THAT(GetRecipeError(MakeFormulaStage("moss")),
              HasSubstr("did you mean \"ground.moss\""));
  EXPECT_THAT(GetRecipeError(MakeFormulaStage("naer(solid, 1)")),
              HasSubstr("did you mean \"near\""));
  EXPECT_THAT(GetRecipeError("\nname = = 1"), StartsWith("test.toml:8: "));
  EXPECT_THAT(
      GetRecipeError("[[stages]]"),
      AllOf(StartsWith("test.toml:7:"), HasSubstr("did you mean \"stage\"")));
  EXPECT_THAT(GetRecipeError("[stage]"), HasSubstr("use double brackets"));
  EXPECT_THAT(
      GetRecipeError(MakeStage("automaton", "")),
      AllOf(StartsWith("test.toml:7:"), HasSubstr("\"start\" is missing")));
}

TEST(Recipes, RejectInvalidValuesNamingTheKey) {
  EXPECT_THAT(GetRecipeError(MakeStage("noise", "octaves = 40")),
              HasSubstr("octaves: must be an integer from 1 to 12, not 40"));
  EXPECT_THAT(GetRecipeError(MakeStage("noise", "octaves = 2.5")),
              HasSubstr("not 2.5"));
  EXPECT_THAT(GetRecipeError(MakeStage("noise", "frequency = 0")),
              HasSubstr("frequency: must be from 0.00001 to 4, not 0"));
  EXPECT_THAT(GetRecipeError(MakeStage("noise", "frequency = nan")),
              AllOf(HasSubstr("frequency: must be"), HasSubstr("nan")));
  EXPECT_THAT(GetRecipeError(MakeStage("noise", "frequency = 1\noctaves = 8")),
              HasSubstr("octave 6 has frequency 32"));
  EXPECT_THAT(
      GetRecipeError(MakeStage("rooms", "room_min = 9\nroom_max = '2 * 4'")),
      HasSubstr("room_min: 9 is greater than room_max, which is 8"));
  EXPECT_THAT(GetRecipeError("tiles.lava = { id = 3 }"),
              HasSubstr("is also the id of"));
  EXPECT_THAT(GetRecipeError("tiles.lava = { id = 4, color = 'red' }"),
              HasSubstr("#rrggbb"));
  EXPECT_THAT(
      GetRecipeError("[settings]\na = { default = 3, min = 0, max = 1 }"),
      HasSubstr("default: must be a number from 0 to 1"));
  EXPECT_THAT(GetRecipeError(MakeFormulaStage("1") + MakeFormulaStage("2")),
              HasSubstr("\"a\" is already used"));
  EXPECT_THAT(GetRecipeError(MakeStage("connect", "open = 'solid'")),
              HasSubstr("endless world has no largest region"));
  EXPECT_THAT(GetRecipeError(MakeStage(
                  "scatter",
                  "chance = 1\nitems = [{ stamp = \" #\\n#.#\\n #\", legend = "
                  "{ '#' = { tile = 'wall' }, '.' = { tile = 'moss' } } }]")),
              HasSubstr("encloses a walkable tile"));
}

TEST(Recipes, RejectUnsafeAndIllTypedFormulas) {
  const std::string noise = MakeStage("noise", "", "n");
  EXPECT_THAT(GetRecipeError(noise + MakeFormulaStage("n * 200 * n * 200")),
              HasSubstr("could reach 40000"));
  EXPECT_THAT(GetRecipeError(noise + MakeFormulaStage("1 / n")),
              HasSubstr("could be zero"));
  EXPECT_THAT(GetRecipeError(noise + MakeFormulaStage("n and solid")),
              HasSubstr("expected a condition"));
  EXPECT_THAT(GetRecipeError(MakeFormulaStage("solid + 1")),
              HasSubstr("expected a number"));
  EXPECT_THAT(GetRecipeError(MakeFormulaStage("x + y")),
              HasSubstr("use ramp(x, from, to)"));
  EXPECT_THAT(GetRecipeError(noise + MakeStage("noise", "frequency = 'n'")),
              HasSubstr("settings and constants only"));
}

TEST(Recipes, CallErrorsNameTheFunctionAndTheArgument) {
  const std::pair<const char*, const char*> error_by_formula[] = {
      {"at(n, n * 10, 0)", "at(): argument `dx`: expected a constant"},
      {"near(n, 1)", "near(): argument `condition`: expected a condition"},
      {"blur(n, 1, -1)", "blur(): argument `r_down`: a distance must be"},
      {"if(n > 0.5, solid, 1)", "if(): argument `b`: expected a condition"},
      {"max(n, 1, 2, solid)", "max(): argument 4: expected a number"},
      {"ramp(x, 3, 3)", "value: ramp(): `from` and `to` must differ"},
      {"abs(min(n, 1) / n)", "value: the divisor could be zero"},
      {"sqrt(2)", "unknown function \"sqrt\" (one of: if, at,"}};
  for (const auto& [formula, error] : error_by_formula) {
    EXPECT_THAT(
        GetRecipeError(MakeStage("noise", "", "n") + MakeFormulaStage(formula)),
        HasSubstr(error));
  }
}

TEST(Recipes, RejectAFrequencyThatSamplesOnePhase) {
  EXPECT_THAT(Recipe::Load("tests/server/recipes/integer_frequency.toml")
                  .status()
                  .ToString(),
              AllOf(HasSubstr("integer_frequency.toml:9: "),
                    HasSubstr("one phase"), HasSubstr("shape = \"white\"")));
  for (const char* keys :
       {"frequency = 3", "frequency = 0.999", "frequency = 0.25\nsquash = 4"})
    EXPECT_THAT(GetRecipeError(MakeStage("noise", keys)), HasSubstr("phase"));
  for (const char* keys : {"frequency = 0.5", "frequency = 1\nshape = 'white'",
                           "frequency = 0.25\nsquash = 4\nalong_x = true"})
    EXPECT_EQ(GetRecipeError(MakeStage("noise", keys)), "");
}

TEST(Recipes, MayUseToml11) {
  const World world = MakeRecipeWorld(
      *Recipe::Load("tests/server/recipes/multiline_table.toml").value());
  EXPECT_EQ(world.description().layers[0].tiles.at(1).glyph, ".");
  const World escaped =
      MakeTestWorld(R"(tiles.a = { id = 4, glyph = "\x41" })");
  EXPECT_EQ(escaped.description().layers[0].tiles.at(4).glyph, "A");
}

TEST(Recipes, IntegerPropertyIsExactOrRejected) {
  const auto make_tile = [](const std::string& value) {
    return "tiles.a = { id = 4, properties = { asset = " + value + " } }";
  };
  for (const char* value :
       {"9007199254740993", "-9007199254740993", "9223372036854775807"}) {
    EXPECT_THAT(GetRecipeError(make_tile(value)),
                AllOf(StartsWith("test.toml:7:"),
                      HasSubstr("\"asset\" is an integer that a double")));
  }
  const World world = MakeTestWorld(make_tile("9007199254740992"));
  EXPECT_EQ(world.description().layers[0].tiles.at(4).properties.at("asset"),
            Property(0x1p53));
}

TEST(Recipes, EnforceLimits) {
  const std::string noise = MakeStage("noise", "", "n0");
  EXPECT_TRUE(
      ParseWithLayer(noise + MakeFormulaStage("near(near(n0 > 0.5, 200), 56)"))
          .ok());
  EXPECT_THAT(
      GetRecipeError(noise + MakeFormulaStage("near(near(n0 > 0.5, 200), 57)")),
      HasSubstr("margins add up to 257"));
  EXPECT_THAT(GetRecipeError(Repeat(257, MakeStage("noise", "", "n<i>"))),
              HasSubstr("entries is 257; it must be from 0 to 256"));
  EXPECT_THAT(
      GetRecipeError(
          noise +
          Repeat(60, MakeStage("automaton",
                               "passes = 0\nstart = '" +
                                   Repeat(40, "chance(n0) and ") + "true'",
                               "a<i>"))),
      HasSubstr("more operations than the limit"));
  EXPECT_THAT(
      GetRecipeError(
          noise +
          Repeat(20, MakeStage("formula", "value = 'n<i> * n0'", "n<next>")) +
          MakeStage(
              "paint",
              "rules = [{ tile = 'wall', where = 'near(n20 > 0.1, 250)' }]")),
      AllOf(StartsWith("test.toml:8: one chunk needs"),
            HasSubstr(R"(The costliest stages are "n0" (318096), "n1" ()")));
  EXPECT_THAT(GetRecipeError("[world]\nwidth = 5000\nheight = 5000\n" +
                             MakeStage("connect", "open = 'solid'")),
              HasSubstr("4096 x 4096"));
  EXPECT_THAT(GetRecipeError(std::string(kMaxRecipeBytes, '#')),
              HasSubstr("limit of 4 MiB"));
  EXPECT_THAT(GetRecipeError(Repeat(100000, "a.") + "a = 1"),
              HasSubstr("more dots"));
  EXPECT_THAT(
      GetRecipeError("a = " + std::string(17, '[') + std::string(17, ']')),
      HasSubstr("nest deeper"));
}

TEST(Recipes, ReadErrorNamesTheFile) {
  EXPECT_THAT(Recipe::Load("no/such.toml").status().ToString(),
              AllOf(HasSubstr("no/such.toml"), HasSubstr("No such file")));
  EXPECT_THAT(Recipe::Load("examples").status().ToString(),
              HasSubstr("Is a directory"));
  EXPECT_EQ(Recipe::GetNameForFile("worlds/My World-2.toml"), "my_world-2");
}

std::string GetSettingError(const std::string& preset,
                            const Settings& settings) {
  return std::string(FindPreset(preset)
                         ->MakeWorld(1, settings, MakePlanCache(0))
                         .status()
                         .message());
}

TEST(Settings, ErrorsNameTheSetting) {
  EXPECT_THAT(
      GetSettingError("island", {{"sealevel", "1"}}),
      StartsWith(R"(unknown setting "sealevel"; did you mean "sea_level"?)"));
  EXPECT_EQ(GetSettingError("island", {{"sea_level", "nan"}}),
            R"(setting sea_level must be a number from 0.2 to 0.7, not "nan")");
  EXPECT_EQ(
      GetSettingError("caves", {{"width", "47"}}),
      R"(setting width must be an integer from 48 to 1000000, or 0, not "47")");
  EXPECT_THAT(GetSettingError("island", {{"keep_largest", "maybe"}}),
              HasSubstr("true or false"));
  EXPECT_THAT(
      GetSettingError("dungeon", {{"room_min", "9"}, {"room_max", "8"}}),
      HasSubstr("is greater than room_max"));
}

TEST(Settings, FingerprintDependsOnValueNotSpelling) {
  const auto fingerprint = [](const Settings& settings) {
    return MakePresetWorld("island", 1, settings).fingerprint();
  };
  EXPECT_EQ(fingerprint({{"width", " 128.0 "},
                         {"keep_largest", "On"},
                         {"frequency", "6e-2"}}),
            fingerprint({}));
  EXPECT_NE(fingerprint({{"width", "129"}}), fingerprint({}));
  EXPECT_NE(fingerprint({{"width", "129"}}), fingerprint({{"height", "129"}}));
}

// The corners of the ranges that docs/promises.md gives.
TEST(Settings, PresetsHaveASpawnInTheirDocumentedRanges) {
  const std::pair<const char*, const char*> frequencies[] = {
      {"overworld", "0.0016"},
      {"overworld", "0.01"},
      {"island", "0.02"},
      {"island", "0.5"}};
  for (const auto& [name, frequency] : frequencies) {
    for (const char* sea_level : {"0.2", "0.55"}) {
      const World world = MakePresetWorld(
          name, 0, {{"frequency", frequency}, {"sea_level", sea_level}});
      for (uint64_t seed = 0; seed < 20; ++seed)
        EXPECT_TRUE(world.WithSeed(seed).FindSpawn().ok()) << name << seed;
    }
  }
}

TEST(Settings, PresetsAcceptTheBoundsOfEveryRange) {
  for (const std::string_view name : GetPresetNames()) {
    for (const Setting& setting : FindPreset(name)->settings()) {
      for (const double value : {setting.min, setting.max}) {
        const std::string input =
            setting.FormatValue(*FixedPoint::FromDouble(value));
        EXPECT_THAT(GetSettingError(std::string(name), {{setting.name, input}}),
                    testing::AnyOf("", HasSubstr("is greater than")));
      }
    }
  }
}

}  // namespace
}  // namespace terrane
