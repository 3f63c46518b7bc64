#include "server/service/worlds/recipe_registry.h"

#include <set>
#include <utility>

#include "common/error_format.h"
#include "server/recipes/presets.h"

namespace terrane {

absl::StatusOr<std::shared_ptr<const Recipe>> RecipeRegistry::Find(
    std::string_view name) const {
  {
    const MutexLock lock(mutex_);
    if (const auto found = custom_recipes_.find(name);
        found != custom_recipes_.end())
      return found->second;
  }
  if (auto preset = FindPreset(name)) return preset;
  return absl::NotFoundError(FormatUnknownName("recipe", name, ListNames()));
}

std::vector<std::string> RecipeRegistry::ListNames() const {
  std::set<std::string> names;
  for (const std::string_view name : GetPresetNames()) names.emplace(name);
  const MutexLock lock(mutex_);
  for (const auto& [name, recipe] : custom_recipes_) names.insert(name);
  return {names.begin(), names.end()};
}

void RecipeRegistry::Set(const std::string& name,
                         std::shared_ptr<const Recipe> recipe) {
  const MutexLock lock(mutex_);
  if (recipe) {
    custom_recipes_[name] = std::move(recipe);
  } else {
    custom_recipes_.erase(name);
  }
  ++version_;
}

}  // namespace terrane
