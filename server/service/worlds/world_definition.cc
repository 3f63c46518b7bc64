#include "server/service/worlds/world_definition.h"

#include <string>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/recipes/seed.h"
#include "server/service/worlds/saved_world.h"
#include "terrane/v1/saved_world_messages.pb.h"

namespace terrane {

stored::Definition MakeDefinition(const ResolvedWorld& world) {
  const WorldSpec& spec = world.spec();
  stored::Definition definition;
  definition.set_recipe_name(spec.recipe->name());
  definition.set_recipe_text(spec.recipe->text());
  definition.set_recipe_version(static_cast<uint32_t>(spec.recipe->version()));
  definition.set_seed(spec.seed);
  definition.set_seed_text(world.seed_text());
  definition.mutable_settings()->insert(spec.settings.begin(),
                                        spec.settings.end());
  return definition;
}

absl::StatusOr<stored::Definition> ReadDefinition(store::Snapshot& snapshot,
                                                  store::WorldId world) {
  TERRANE_ASSIGN_OR_RETURN(const std::string bytes,
                           snapshot.ReadDefinition(world));
  stored::Definition definition;
  if (definition.ParseFromString(bytes)) return definition;
  return absl::DataLossError(
      "the world's stored definition is corrupt: it cannot be parsed");
}

absl::StatusOr<WorldSpec> MakeWorldSpec(const stored::Definition& definition,
                                        const RecipeRegistry& recipes) {
  constexpr auto kMaxVersion = static_cast<uint32_t>(RecipeVersion::kCurrent);
  if (definition.recipe_version() > kMaxVersion) {
    return absl::FailedPreconditionError(
        Format("the world's recipe has version {}, and this release supports "
               "up to {}; upgrade the server",
               definition.recipe_version(), kMaxVersion));
  }
  const auto version = static_cast<RecipeVersion>(definition.recipe_version());
  WorldSpec spec = {
      .recipe = recipes.Find(definition.recipe_name()).value_or(nullptr),
      .seed = definition.seed(),
      .settings = {definition.settings().begin(), definition.settings().end()}};
  if (!spec.recipe || spec.recipe->text() != definition.recipe_text() ||
      spec.recipe->version() != version) {
    TERRANE_ASSIGN_OR_RETURN(
        spec.recipe,
        Recipe::Parse(definition.recipe_name(), definition.recipe_text(),
                      "the world's recipe", version));
  }
  return spec;
}

std::string GetSeedText(const stored::Definition& definition) {
  const absl::StatusOr<Seed> seed = ParseSeed(definition.seed_text());
  return seed.ok() && seed->value == definition.seed()
             ? definition.seed_text()
             : Format("{}", definition.seed());
}

absl::Status ReplaceRecipe(const RecipeRegistry& recipes,
                           const std::string& name, const std::string& text,
                           stored::Definition& definition) {
  TERRANE_ASSIGN_OR_RETURN(const WorldSpec spec,
                           MakeWorldSpec(definition, recipes));
  const RecipeVersion version = spec.recipe->version();
  TERRANE_ASSIGN_OR_RETURN(
      std::shared_ptr<const Recipe> recipe,
      text.empty() ? recipes.Find(name) : ParseRecipeText(name, text, version));
  if (recipe->version() != version) {
    TERRANE_ASSIGN_OR_RETURN(recipe, recipe->WithVersion(version));
  }
  TERRANE_RETURN_IF_ERROR(
      recipe->CheckBackwardCompatible(*spec.recipe, spec.settings));
  definition.set_recipe_name(recipe->name());
  definition.set_recipe_text(recipe->text());
  return absl::OkStatus();
}

void WriteSavedWorldProto(const store::WorldRow& row,
                          const stored::Definition& definition,
                          v1::SavedWorld& message) {
  message.set_name(row.name);
  message.set_id(FormatWorldId(row.id));
  message.set_recipe(definition.recipe_name());
  message.set_revision(row.revision);
  message.set_stored_bytes(row.stored_bytes);
  message.set_reveal_seed(definition.reveal_seed());
  message.mutable_create_time()->set_seconds(definition.create_time());
}

}  // namespace terrane
