#include "server/service/worlds/world_resolver.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/recipes/presets.h"
#include "server/recipes/seed.h"
#include "server/recipes/seed_code.h"

namespace terrane {
namespace {

constexpr char kPrototypeSeed[] = "0";

absl::Status ValidateWorldRef(const v1::WorldRef& ref) {
  if (!ref.name().empty()) {
    if (ref.seed().empty() && ref.code().empty() && ref.recipe().empty() &&
        ref.recipe_text().empty() && ref.settings().empty()) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        "`name` identifies a saved world: give no seed, code, recipe or "
        "settings with it");
  }

  if (ref.code().empty()) {
    if (!ref.seed().empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "the world has no seed: give a seed (a number or any text) or a code");
  }
  if (ref.seed().empty() && ref.settings().empty() &&
      (ref.recipe().empty() || !ref.recipe_text().empty())) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "`code` identifies a world: give no seed, recipe or settings with it");
}

Settings GetSettings(const v1::WorldRef& ref) {
  return {ref.settings().begin(), ref.settings().end()};
}

// Returns equal keys for refs with identical fields. Length prefixes delimit
// the fields. The registry's version invalidates the worlds that were built
// before a recipe changed.
std::string MakeWorldCacheKey(const v1::WorldRef& ref,
                              const RecipeRegistry& recipes) {
  std::string key = absl::StrCat(recipes.version(), ":");
  const auto append_field = [&](const std::string& field) {
    absl::StrAppend(&key, field.size(), ":", field);
  };
  append_field(ref.recipe());
  append_field(ref.seed());
  append_field(ref.code());
  append_field(ref.recipe_text());
  for (const auto& [name, value] : GetSettings(ref)) {
    append_field(name);
    append_field(value);
  }
  return key;
}

absl::StatusOr<std::shared_ptr<const Recipe>> FindOrParseRecipe(
    std::string_view name, const v1::WorldRef& ref,
    const RecipeRegistry& recipes) {
  if (ref.recipe_text().empty()) {
    return recipes.Find(name.empty() ? kDefaultRecipe : name);
  }
  return ParseRecipeText(name, ref.recipe_text());
}

}  // namespace

WorldResolver::WorldResolver(const RecipeRegistry& recipes,
                             SavedWorldRegistry& saved_worlds,
                             size_t cache_bytes,
                             std::shared_ptr<PlanCache> plans)
    : recipes_(recipes),
      saved_worlds_(saved_worlds),
      unsaved_worlds_(cache_bytes),
      plans_(std::move(plans)) {}

absl::StatusOr<WorldPtr> WorldResolver::Find(const v1::WorldRef& ref) {
  TERRANE_RETURN_IF_ERROR(ValidateWorldRef(ref));
  return ref.name().empty()
             ? unsaved_worlds_.Find(MakeWorldCacheKey(ref, recipes_))
             : saved_worlds_.Find(ref.name());
}

absl::StatusOr<WorldPtr> WorldResolver::Resolve(const v1::WorldRef& ref) {
  TERRANE_RETURN_IF_ERROR(ValidateWorldRef(ref));
  return ref.name().empty() ? ResolveUnsaved(ref)
                            : saved_worlds_.Open(ref.name());
}

absl::StatusOr<WorldPtr> WorldResolver::ResolveUnsaved(
    const v1::WorldRef& ref) {
  const bool needs_compilation =
      !ref.settings().empty() || !ref.recipe_text().empty();
  return unsaved_worlds_.GetOrTryLoad(MakeWorldCacheKey(ref, recipes_), [&] {
    return needs_compilation && ref.code().empty() &&
                   ref.seed() != kPrototypeSeed
               ? BuildFromPrototype(ref)
               : BuildWorld(ref);
  });
}

// Compiling a recipe costs more than generating a chunk, so all seeds share the
// compiled recipe of a prototype world with kPrototypeSeed.
absl::StatusOr<WorldPtr> WorldResolver::BuildFromPrototype(
    const v1::WorldRef& ref) {
  v1::WorldRef prototype_ref = ref;
  prototype_ref.set_seed(kPrototypeSeed);
  TERRANE_ASSIGN_OR_RETURN(const WorldPtr prototype,
                           ResolveUnsaved(prototype_ref));
  TERRANE_ASSIGN_OR_RETURN(Seed seed, ParseSeed(ref.seed()));
  WorldSpec spec = prototype->spec();
  spec.seed = seed.value;
  return std::make_shared<const ResolvedWorld>(
      prototype->generator().WithSeed(seed.value), std::move(spec),
      std::move(seed.text), ref.ByteSizeLong());
}

absl::StatusOr<WorldPtr> WorldResolver::BuildWorld(
    const v1::WorldRef& ref) const {
  WorldSpec spec;
  std::string seed_text;
  if (ref.code().empty()) {
    TERRANE_ASSIGN_OR_RETURN(spec.recipe,
                             FindOrParseRecipe(ref.recipe(), ref, recipes_));
    TERRANE_ASSIGN_OR_RETURN(Seed seed, ParseSeed(ref.seed()));
    spec.seed = seed.value;
    spec.settings = GetSettings(ref);
    seed_text = std::move(seed.text);
  } else {
    const auto find_recipe = [&](std::string_view name) {
      return FindOrParseRecipe(name, ref, recipes_);
    };
    TERRANE_ASSIGN_OR_RETURN(spec, DecodeSeedCode(ref.code(), find_recipe));
    seed_text = absl::StrCat(spec.seed);
  }
  TERRANE_ASSIGN_OR_RETURN(
      World world, spec.recipe->MakeWorld(spec.seed, spec.settings, plans_));
  return std::make_shared<const ResolvedWorld>(
      std::move(world), std::move(spec), std::move(seed_text),
      ref.ByteSizeLong());
}

}  // namespace terrane
