#ifndef TERRANE_SERVER_RECIPES_PRESETS_H_
#define TERRANE_SERVER_RECIPES_PRESETS_H_

#include <memory>
#include <string_view>
#include <vector>

#include "server/recipes/recipe.h"

namespace terrane {

inline constexpr std::string_view kDefaultRecipe = "overworld";

// Returns the names of the built-in recipes, sorted.
std::vector<std::string_view> GetPresetNames();

// Returns null if there is no such preset. Each is parsed once, on first use.
std::shared_ptr<const Recipe> FindPreset(std::string_view name);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_PRESETS_H_
