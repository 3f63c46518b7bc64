#ifndef TERRANE_SERVER_RECIPES_SEED_CODE_H_
#define TERRANE_SERVER_RECIPES_SEED_CODE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/recipes/recipe.h"

namespace terrane {

// The inputs that determine a world.
struct WorldSpec {
  std::shared_ptr<const Recipe> recipe;
  uint64_t seed = 0;
  Settings settings;
};

using RecipeFinder =
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Recipe>>(
        std::string_view name)>;

// Fails only if the recipe rejects `spec.settings`.
absl::StatusOr<std::string> EncodeSeedCode(const WorldSpec& spec);
// The same without compiling the recipe. `world` was made from `spec`.
absl::StatusOr<std::string> EncodeSeedCode(const WorldSpec& spec,
                                           const World& world);

// Returns INVALID_ARGUMENT for a mistyped code, and FAILED_PRECONDITION if the
// recipe has changed since the code was created. The result has an earlier
// RecipeVersion if the code's world needs one.
absl::StatusOr<WorldSpec> DecodeSeedCode(std::string_view code,
                                         RecipeFinder find_recipe);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_SEED_CODE_H_
