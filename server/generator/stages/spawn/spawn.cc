#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/stages/prefab.h"
#include "server/generator/stages/spawn/spawn_search.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::spawn_stage {
namespace {

using enum Param::Type;

constexpr double kMaxCoordinate = 2'000'000'000;

constexpr Param kMinSteps = {
    "min_steps", kInteger, "3", "The minimum path length from the spawn.",
    1,           64};
constexpr Param kMaxSteps = {
    "max_steps",
    kInteger,
    "12",
    "The maximum. A solid tile that is placed later may lengthen the path.",
    1,
    64};
constexpr const Param* kPlaceParams[] = {&kPrefabTile, &kPrefabObject,
                                         &kMinSteps, &kMaxSteps};

constexpr Param kObject = {
    "object", kName, "spawn",
    "The object kind that marks the position. `spawn` is the world's spawn "
    "point; another kind, such as `exit`, uses the same search."};
constexpr Param kWhere = {"where", kCondition, "true", "The candidate tiles."};
constexpr Param kNearX = {"near_x",
                          kNumber,
                          Param::kOptional,
                          "The origin of the search. Defaults to the middle of "
                          "a bounded axis, otherwise 0.",
                          -kMaxCoordinate,
                          kMaxCoordinate};
constexpr Param kNearY = {"near_y",          kNumber,         Param::kOptional,
                          "The same for y.", -kMaxCoordinate, kMaxCoordinate};
constexpr Param kRadius = {
    "radius", kInteger,
    "1024",   "The search radius. Only chunks within it depend on the search.",
    0,        4096};
constexpr Param kRegion = {
    "region", kInteger, "0", "The minimum number of tiles reachable from it.",
    0,        100'000};
constexpr Param kPlace = {
    .name = "place",
    .type = kTables,
    .default_text = Param::kOptional,
    .description =
        "Items to place a short path away, without blocking any path.",
    .max = 16,
    .fields = kPlaceParams};
constexpr const Param* kParams[] = {&kObject, &kWhere,  &kNearX,
                                    &kNearY,  &kRadius, &kSpawnClearance,
                                    &kRegion, &kPlace};

struct SpawnPlacer {
  // The plan's objects store only positions, in the order of `prefabs`.
  const Plan& GetPositions(Evaluation& evaluation) const {
    return evaluation.GetPlan(salt, PlanId::kGlobal, [&] {
      Plan plan;
      for (const Point position :
           search.Run(evaluation, evaluation.DeriveKey(salt)))
        plan.objects.push_back({.rect = Rect::FromPoint(position)});
      return plan;
    });
  }

  FeatureSet Draw(Evaluation& evaluation, const Rect& rect) const {
    FeatureSetBuilder output(evaluation.arena(), rect, mask_count);
    if (!rect.Overlaps(search.area.Expand(max_distance)))
      return output.Finish();
    const std::vector<Object>& positions = GetPositions(evaluation).objects;
    for (size_t i = 0; i < positions.size(); ++i) {
      const Rect covered =
          positions[i].rect.Expand(i == 0 ? search.clearance : 0);
      if (!covered.Overlaps(rect)) continue;
      output.mutable_mask(0).Fill(covered);
      prefabs[i].Draw(output, positions[i].rect.center(), salt);
    }
    return output.Finish();
  }

  absl::StatusOr<Point> FindSpawn(Evaluation& evaluation) const {
    const std::vector<Object>& positions = GetPositions(evaluation).objects;
    if (!positions.empty()) return positions[0].rect.center();
    return absl::NotFoundError(
        Format("no position satisfies the spawn stage (clearance {}, "
               "region {}) in the {} x {} tiles around {},{}; these "
               "settings may leave too few walkable tiles",
               search.clearance, search.min_region_size, search.area.width,
               search.area.height, search.origin.x, search.origin.y));
  }

  uint64_t salt = 0;
  SpawnSearch search;
  std::vector<Prefab> prefabs;  // The spawn's, then the `place` items.
  size_t mask_count = 0;
  int64_t max_distance = 0;  // From the spawn to any drawn tile.
};

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  OpBuilder& ops = builder.ops();
  const WorldDescription& world = builder.description();
  const auto placer =
      std::make_shared<SpawnPlacer>(SpawnPlacer{.salt = builder.NextSalt()});
  SpawnSearch& search = placer->search;
  search.origin = {
      params.Has(kNearX) ? params.GetInteger(kNearX) : world.width / 2,
      params.Has(kNearY) ? params.GetInteger(kNearY) : world.height / 2};
  search.area = Rect::FromPoint(search.origin)
                    .Expand(params.GetInteger(kRadius))
                    .Intersect(world.bounds);
  search.min_region_size = params.GetInteger(kRegion);
  placer->max_distance = search.clearance = params.GetInteger(kSpawnClearance);

  TileTable tile_table;
  const std::string object = params.GetString(kObject);
  placer->prefabs.push_back(
      {.objects = {{.kind = builder.RegisterObjectKind(object),
                    .rect = Rect::FromPoint({})}}});
  for (const ParamReader& item : params.GetTables(kPlace)) {
    const Prefab& prefab =
        placer->prefabs.emplace_back(Prefab::Read(item, builder, tile_table));
    const auto [min_steps, max_steps] =
        item.GetIntegerRange(kMinSteps, kMaxSteps);
    search.nearby_items.push_back({min_steps, max_steps, prefab.solid});
    placer->max_distance = std::max(placer->max_distance, max_steps);
  }
  placer->mask_count = tile_table.mask_count();

  const MaskId where = params.GetCondition(kWhere);
  if (where == OpBuilder::kNever && object != "spawn") {
    builder.DefineOutput(where);
    return;
  }
  if (search.area.empty())
    params.ReportError(
        kRadius,
        "the search area around near_x, near_y lies outside the world");
  const MaskId solid = builder.GetSolidMask();
  const MaskId clear =
      ops.AndNot(where, ops.Dilate(solid, search.clearance, search.clearance));
  search.suitable =
      builder.graph().CreateQuery(ops.AndNot(clear, builder.occupied()));
  search.walkable = builder.graph().CreateQuery(ops.Not(solid));
  search.unoccupied = builder.graph().CreateQuery(ops.Not(builder.occupied()));

  const FeatureSetId features = builder.graph().AddNode(
      {}, [placer](Evaluation& evaluation, const Rect& rect) {
        return placer->Draw(evaluation, rect);
      });
  builder.DefineOutput(
      tile_table.AddToWorld(builder, features, /*has_objects=*/true));
  if (object == "spawn")
    builder.SetSpawnFinder([placer](Evaluation& evaluation) {
      return placer->FindSpawn(evaluation);
    });
}

}  // namespace

StageKind GetKind() {
  return {"spawn",
          "Finds the spawn: a suitable tile close to `near_x`, `near_y`, in at "
          "most 64 attempts. It reads the layers as they are at this stage, so "
          "list it after the stages that paint solid tiles. Outputs the mask "
          "of its clearance and of the items that it placed.",
          kParams, BuildStage};
}

}  // namespace terrane::spawn_stage
