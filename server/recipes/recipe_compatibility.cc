// Recipe::CheckBackwardCompatible().

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/tile_name.h"
#include "server/generator/graph/program.h"
#include "server/recipes/canonical_form.h"
#include "server/recipes/fingerprint.h"
#include "server/recipes/recipe.h"
#include "server/recipes/schema.h"

namespace terrane {
namespace {

template <typename... Args>
absl::Status MakeIncompatibleError(std::format_string<Args...> change,
                                   Args&&... args) {
  return absl::FailedPreconditionError(
      "a saved world's recipe must stay backward compatible, but this one " +
      Format(change, std::forward<Args>(args)...));
}

ConfigNode GetCanonicalSection(const ConfigNode& recipe, const Param& section) {
  const ConfigNode* entry = recipe.Find(section.name);
  return entry != nullptr ? ToCanonicalForm(*entry) : ConfigNode();
}

absl::Status CheckStages(const ConfigNode& older, const ConfigNode& newer) {
  const std::vector<ConfigNode> before =
      GetCanonicalSection(older, schema::kStages).children;
  const std::vector<ConfigNode> after =
      GetCanonicalSection(newer, schema::kStages).children;
  const auto [old_stage, new_stage] = std::ranges::mismatch(
      before, after, [](const ConfigNode& a, const ConfigNode& b) {
        return ComputeFingerprint(a, 0) == ComputeFingerprint(b, 0);
      });
  if (old_stage == before.end() && new_stage == after.end())
    return absl::OkStatus();
  const ConfigNode& stage = old_stage != before.end() ? *old_stage : *new_stage;
  return MakeIncompatibleError(
      "changes the terrain at the stage {}",
      Quote(stage.Find(schema::kStageName.name)->text));
}

absl::Status CheckTiles(const Layer& older, const Layer& newer) {
  for (const TileKind& before : older.tiles) {
    const auto after =
        std::ranges::lower_bound(newer.tiles, before.id, {}, &TileKind::id);
    const std::string tile = Quote(QualifyTileName(older.name, before.name));
    if (after == newer.tiles.end() || after->id != before.id)
      return MakeIncompatibleError("removes the id {} of the tile {}",
                                   before.id, tile);
    if (after->name != before.name) {
      return MakeIncompatibleError("reuses the id {} of the tile {} for {}",
                                   before.id, tile, Quote(after->name));
    }
    // Stages and the spawn search depend on `solid`.
    if (after->solid != before.solid)
      return MakeIncompatibleError("changes whether the tile {} is solid",
                                   tile);
  }
  return absl::OkStatus();
}

// The paint ops include the base and edge tiles, whose defaults can change when
// a tile is added.
absl::Status CheckLayers(const Program& older, const Program& newer) {
  const std::vector<Layer>& before = older.description.layers;
  const std::vector<Layer>& after = newer.description.layers;
  for (size_t i = 0; i < before.size(); ++i) {
    if (i == after.size() || after[i].name != before[i].name) {
      return MakeIncompatibleError(
          "removes or moves the layer {}; new layers must be last",
          Quote(before[i].name));
    }
    TERRANE_RETURN_IF_ERROR(CheckTiles(before[i], after[i]));
    if (!std::ranges::equal(older.paint_ops[i], newer.paint_ops[i], {},
                            &PaintOp::tile, &PaintOp::tile)) {
      return MakeIncompatibleError(
          "changes the base or edge tile of the layer {}",
          Quote(before[i].name));
    }
  }
  for (size_t i = before.size(); i < after.size(); ++i) {
    if (std::ranges::any_of(newer.paint_ops[i], &TileRef::solid,
                            &PaintOp::tile))
      return MakeIncompatibleError("fills the layer {} with solid tiles",
                                   Quote(after[i].name));
  }
  return absl::OkStatus();
}

absl::Status CheckObjectKinds(const WorldDescription& older,
                              const WorldDescription& newer) {
  for (const ObjectKind& kind : older.object_kinds) {
    if (!std::ranges::contains(newer.object_kinds, kind.name,
                               &ObjectKind::name))
      return MakeIncompatibleError("removes the object kind {}",
                                   Quote(kind.name));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Recipe::CheckBackwardCompatible(const Recipe& older,
                                             const Settings& settings) const {
  TERRANE_RETURN_IF_ERROR(CheckStages(*older.root_, *root_));
  TERRANE_ASSIGN_OR_RETURN(const std::vector<FixedPoint> old_values,
                           ResolveSettings(older.settings_, settings));
  TERRANE_ASSIGN_OR_RETURN(const std::vector<FixedPoint> values,
                           ResolveSettings(settings_, settings));
  for (size_t i = 0; i < old_values.size(); ++i) {
    const Setting& before = older.settings_[i];
    const auto after =
        std::ranges::find(settings_, before.name, &Setting::name);
    if (after == settings_.end() || after->type != before.type ||
        values[after - settings_.begin()] != old_values[i])
      return MakeIncompatibleError("removes or changes the setting {}",
                                   Quote(before.name));
  }
  TERRANE_ASSIGN_OR_RETURN(const auto before, older.Compile(old_values));
  TERRANE_ASSIGN_OR_RETURN(const auto after, Compile(values));
  const auto get_dimensions = [](const WorldDescription& world) {
    return std::tuple(world.width, world.height, world.bounds,
                      world.chunk_height);
  };
  if (get_dimensions(before->description) != get_dimensions(after->description))
    return MakeIncompatibleError(
        "changes the size of the world or of its chunks");
  TERRANE_RETURN_IF_ERROR(CheckLayers(*before, *after));
  return CheckObjectKinds(before->description, after->description);
}

}  // namespace terrane
