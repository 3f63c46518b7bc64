#include "server/recipes/presets.h"

#include <cstddef>
#include <iterator>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace terrane {
namespace {

// To add a preset, embed its file here and add it to kPresets.
constexpr unsigned char kCaves[] = {
#embed "presets/caves.toml"
};
constexpr unsigned char kDungeon[] = {
#embed "presets/dungeon.toml"
};
constexpr unsigned char kIsland[] = {
#embed "presets/island.toml"
};
constexpr unsigned char kOverworld[] = {
#embed "presets/overworld.toml"
};
constexpr unsigned char kRunner[] = {
#embed "presets/runner.toml"
};
constexpr unsigned char kSandbox[] = {
#embed "presets/sandbox.toml"
};

struct EmbeddedPreset {
  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  std::string_view name;
  std::span<const unsigned char> bytes;
};

// Sorted by name.
constexpr EmbeddedPreset kPresets[] = {
    {"caves", kCaves},         {"dungeon", kDungeon}, {"island", kIsland},
    {"overworld", kOverworld}, {"runner", kRunner},   {"sandbox", kSandbox},
};

}  // namespace

std::vector<std::string_view> GetPresetNames() {
  std::vector<std::string_view> names;
  for (const EmbeddedPreset& preset : kPresets) names.push_back(preset.name);
  return names;
}

std::shared_ptr<const Recipe> FindPreset(std::string_view name) {
  struct LazyRecipe {
    std::once_flag once;
    std::shared_ptr<const Recipe> recipe;
  };
  static auto* const parsed = new LazyRecipe[std::size(kPresets)];
  for (size_t i = 0; i < std::size(kPresets); ++i) {
    if (kPresets[i].name != name) continue;
    std::call_once(parsed[i].once, [&] {
      parsed[i].recipe =
          Recipe::Parse(name, kPresets[i].text(), std::string(name) + ".toml")
              .value();
    });
    return parsed[i].recipe;
  }
  return nullptr;
}

}  // namespace terrane
