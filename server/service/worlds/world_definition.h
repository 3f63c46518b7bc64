#ifndef TERRANE_SERVER_SERVICE_WORLDS_WORLD_DEFINITION_H_
#define TERRANE_SERVER_SERVICE_WORLDS_WORLD_DEFINITION_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/recipes/seed_code.h"
#include "server/service/worlds/recipe_registry.h"
#include "server/service/worlds/resolved_world.h"
#include "server/store/store.h"
#include "stored.pb.h"

namespace terrane::v1 {
class SavedWorld;
}  // namespace terrane::v1

// Conversions to and from the stored definition of a saved world.
namespace terrane {

// The definition includes a copy of the recipe's text.
stored::Definition MakeDefinition(const ResolvedWorld& world);

absl::StatusOr<stored::Definition> ReadDefinition(store::Snapshot& snapshot,
                                                  store::WorldId world);

// `recipes` is only a cache: a registered recipe with identical text is reused
// instead of being parsed again.
absl::StatusOr<WorldSpec> MakeWorldSpec(const stored::Definition& definition,
                                        const RecipeRegistry& recipes);

// Returns a text that reproduces the world's seed. That is its value in decimal
// if the stored text was normalized by other rules than today's.
std::string GetSeedText(const stored::Definition& definition);

// Replaces the recipe with `text`, or if that is empty with the registered
// recipe `name`. Fails unless it is backward compatible. The world keeps its
// RecipeVersion.
absl::Status ReplaceRecipe(const RecipeRegistry& recipes,
                           const std::string& name, const std::string& text,
                           stored::Definition& definition);

void WriteSavedWorldProto(const store::WorldRow& row,
                          const stored::Definition& definition,
                          v1::SavedWorld& message);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_WORLD_DEFINITION_H_
