// Compares the output of released recipes and seeds with the hashes in
// golden.txt.

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/format.h"
#include "server/recipes/seed_code.h"
#include "tests/server/recipes/golden_file.h"
#include "tests/support/simd_targets.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

// FNV-1a.
struct GoldenHasher {
  void Add(uint64_t value) { state = (state ^ value) * 0x100000001b3U; }
  void Add(const std::vector<uint8_t>& bytes) {
    for (const uint8_t byte : bytes) Add(byte);
  }
  void Add(const Area& area) {
    Add(area.tiles);
    for (const Object& object : area.objects) {
      Add(object.id);
      for (const int64_t number :
           {int64_t{object.kind}, object.rect.x, object.rect.y,
            object.rect.width, object.rect.height})
        Add(number);
    }
  }

  uint64_t state = 0xcbf29ce484222325U;
};

std::string FormatHashes(const std::shared_ptr<const Recipe>& recipe,
                         const Settings& settings) {
  constexpr uint64_t kSeed = 0xfedcba9876543210U;
  const World world = MakeRecipeWorld(*recipe, kSeed, settings);
  const Rect& bounds = world.description().bounds;
  const Rect middle = Rect::FromPoint(world.FindSpawn().value_or(Point()))
                          .Expand(260)
                          .Intersect(bounds);
  std::string lines = EncodeSeedCode({recipe, kSeed, settings}).value() + "\n";
  const auto add = [&](std::string_view label, const auto& content) {
    GoldenHasher digest;
    digest.Add(content);
    lines += Format("  {:016x} {}\n", digest.state, label);
  };
  add("(middle)", GenerateArea(world, middle));
  add("(first corner)",
      GenerateArea(world,
                   Rect{bounds.x, bounds.y, 200, 200}.Intersect(bounds)));
  add("(last corner)", GenerateArea(world, Rect{bounds.right() - 200,
                                                bounds.bottom() - 200, 200, 200}
                                               .Intersect(bounds)));
  for (const std::string& stage : world.description().stages) {
    if (settings.empty())
      add(stage,
          world.InspectStage(stage, Rect::FromPoint(middle.center()).Expand(90))
              .value());
  }
  return lines;
}

TEST(Golden, HashesAgreeOnEveryTarget) {
  ForEachSimdTarget([] {
    std::string text;
    for (const std::string_view name : GetPresetNames())
      text += FormatHashes(FindPreset(name), {});
    text +=
        FormatHashes(FindPreset("caves"),
                     {{"width", "300"}, {"height", "200"}, {"fill", "0.45"}});
    text += FormatHashes(
        FindPreset("dungeon"),
        {{"width", "300"}, {"height", "200"}, {"corridor_width", "2"}});
    text += FormatHashes(FindPreset("island"),
                         {{"width", "500"}, {"falloff", "0"}});
    text += FormatHashes(FindPreset("overworld"),
                         {{"frequency", "0.01"}, {"sea_level", "0.4"}});
    text += FormatHashes(
        FindPreset("runner"),
        {{"lanes", "5"}, {"train_rate", "5"}, {"barrier_rate", "5"}});
    text += FormatHashes(FindPreset("runner"),
                         {{"ramp", "300"}, {"length", "1000"}});
    text += FormatHashes(FindPreset("sandbox"),
                         {{"width", "8400"}, {"height", "2400"}});
    for (const char* file : {"examples/sky_islands.toml",
                             "tests/server/recipes/every_feature.toml"}) {
      text += FormatHashes(Recipe::Load(file).value(), {});
    }
    ExpectMatchesGoldenFile("tests/server/recipes/golden.txt", text);
    std::println("Compared on {}", GetSimdTargetName());
  });
}

}  // namespace
}  // namespace terrane
