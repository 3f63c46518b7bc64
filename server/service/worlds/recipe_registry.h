#ifndef TERRANE_SERVER_SERVICE_WORLDS_RECIPE_REGISTRY_H_
#define TERRANE_SERVER_SERVICE_WORLDS_RECIPE_REGISTRY_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/mutex.h"
#include "server/recipes/recipe.h"

namespace terrane {

// The recipes that a server knows by name: the presets, and custom recipes,
// which override presets of the same name. Thread-safe.
class RecipeRegistry {
 public:
  // Returns NOT_FOUND, with the known names, if there is no such recipe.
  absl::StatusOr<std::shared_ptr<const Recipe>> Find(
      std::string_view name) const;

  // Sorted.
  std::vector<std::string> ListNames() const;

  // Adds or replaces a custom recipe, or removes it if `recipe` is null.
  void Set(const std::string& name, std::shared_ptr<const Recipe> recipe);

  // Incremented by each Set(). A recipe found after reading the version is at
  // least that recent.
  uint64_t version() const { return version_; }

 private:
  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<const Recipe>, std::less<>>
      custom_recipes_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> version_ = 0;
};

// Parses a request's `recipe_text`. An error message starts with
// "recipe_text:LINE: ", which the viewer's editor parses.
inline absl::StatusOr<std::shared_ptr<const Recipe>> ParseRecipeText(
    std::string_view name, const std::string& text,
    RecipeVersion version = RecipeVersion::kCurrent) {
  return Recipe::Parse(name.empty() ? "custom" : name, text, "recipe_text",
                       version);
}

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_RECIPE_REGISTRY_H_
