#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/stages/rooms/floor_plan.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::rooms_stage {
namespace {

using enum Param::Type;

constexpr Param kWithin = {
    "within", kName, Param::kOptional,
    "A sites stage. Each site becomes a building whose rooms share walls, with "
    "one entrance. If omitted, the entire world is a dungeon."};
constexpr Param kRoomMin = {
    "room_min", kInteger, "4", "The minimum side of a room, excluding walls.",
    2,          64};
constexpr Param kRoomMax = {"room_max",
                            kInteger,
                            "12",
                            "The maximum. A building's room exceeds it only if "
                            "splitting would violate `room_min`.",
                            2,
                            64};
constexpr Param kCorridorWidth = {
    "corridor_width",
    kInteger,
    "1",
    "The width of corridors and doors; at most `room_min`.",
    1,
    8};
constexpr Param kLoops = {"loops",
                          kNumber,
                          "0.15",
                          "The probability of an extra connection between "
                          "adjacent rooms that are already connected.",
                          0,
                          1};
constexpr Param kDoors = {
    "doors", kNumber, "1", "The probability that a room's opening is a door.",
    0,       1};
constexpr Param kSideView = {"side_view", kBool, "false",
                             "Buildings have stories, with doors at floor "
                             "level and the entrance at one side."};
constexpr Param kObject = {"object", kName, Param::kOptional,
                           "If set, each room is also an object of this kind."};
constexpr const Param* kParams[] = {&kWithin,        &kRoomMin, &kRoomMax,
                                    &kCorridorWidth, &kLoops,   &kDoors,
                                    &kSideView,      &kObject};

struct RoomPlanner {
  // Returns the plan of the cell or site whose top-left tile is `corner`.
  // `lay_out(rng)` computes it on a cache miss.
  template <typename LayOut>
  const Plan& GetFloorPlan(Evaluation& evaluation, Point corner,
                           LayOut lay_out) const {
    return evaluation.GetPlan(salt, corner, [&] {
      HashRng rng(Hash(evaluation.DeriveKey(salt), corner));
      Plan plan = lay_out(rng);
      int64_t index = 0;
      for (Object& room : plan.objects)
        room = {MakeObjectId(salt, corner, index++), kind, room.rect};
      return plan;
    });
  }

  uint64_t salt = 0;
  RoomRules rules;
  int kind = 0;
};

// Returns the portals on all four sides of `cell`. The two cells of a border
// compute the same portals, so each can be planned independently.
std::vector<Portal> ComputePortals(const CellGrid& grid, uint64_t key,
                                   Point cell, int64_t lane_width) {
  constexpr int64_t kTilesPerPortal = 48;
  std::vector<Portal> portals;
  for (const bool downward : {false, true}) {
    const Point step = {downward ? 0 : 1, downward ? 1 : 0};
    for (const Point second_cell :
         {cell, Point{cell.x + step.x, cell.y + step.y}}) {
      if (!grid.Contains(second_cell) ||
          !grid.Contains({second_cell.x - step.x, second_cell.y - step.y}))
        continue;
      const Rect side =
          TransposeIf(grid.GetCellRect(key, second_cell), downward);
      const int64_t count = std::max<int64_t>(side.height / kTilesPerPortal, 1);
      HashRng rng(
          Hash(Hash(~key, second_cell), static_cast<int64_t>(downward)));
      for (int64_t i = 0; i < count; ++i) {
        const int64_t offset = rng.NextInRange(
            side.y + (i * side.height / count) + lane_width + 1,
            side.y + ((i + 1) * side.height / count) - lane_width - 1);
        portals.push_back(
            {downward ? Point{offset, side.x} : Point{side.x, offset},
             downward});
      }
    }
  }
  return portals;
}

FeatureSetId AddDungeon(const ParamReader& params, ProgramBuilder& builder,
                        const RoomPlanner& planner) {
  const RoomRules& rules = planner.rules;
  const WorldDescription& world = builder.description();
  const int64_t min_side = rules.min_side + rules.corridor_width + 2;
  for (const int64_t side : {world.width, world.height}) {
    if (side > 0 && side < min_side) {
      params.ReportError(kRoomMin,
                         Format("a room, its walls and a corridor need {} "
                                "tiles, but the world has a side of {}",
                                min_side, side));
    }
  }
  if (world.width == 0 && world.bounds.x == 0)
    params.ReportError(kWithin,
                       "is required in an endless world with `from_zero`");
  const CellGrid grid(
      world,
      std::max<int64_t>(100, 4 * (rules.max_side + rules.corridor_width + 2)));
  return builder.graph().AddNode(
      {}, [=](Evaluation& evaluation, const Rect& rect) {
        FeatureSetBuilder output(evaluation.arena(), rect, kFloorMaskCount);
        const uint64_t key = evaluation.DeriveKey(planner.salt);
        const int64_t lane_width = planner.rules.corridor_width;
        grid.ForEachCell(
            key, rect.Expand(Margin{lane_width, lane_width, 0, 0}),
            [&](Point cell) {
              const Rect area = grid.GetCellRect(key, cell);
              output.Add(planner.GetFloorPlan(
                  evaluation, {area.x, area.y}, [&](HashRng& rng) {
                    return PlanDungeon(
                        area, ComputePortals(grid, key, cell, lane_width),
                        planner.rules, rng);
                  }));
            });
        return output.Finish();
      });
}

FeatureSetId AddBuildings(const ParamReader& params, ProgramBuilder& builder,
                          const RoomPlanner& planner,
                          const std::shared_ptr<const SiteSet>& sites) {
  if (sites->min_side < planner.rules.min_side + 2) {
    params.ReportError(kRoomMin,
                       Format("a room and its walls need {} tiles, but the "
                              "smallest site has a side of {}",
                              planner.rules.min_side + 2, sites->min_side));
  }
  return builder.graph().AddNode(
      {sites->footprints}, [=](Evaluation& evaluation, const Rect& rect) {
        FeatureSetBuilder output(evaluation.arena(), rect, kFloorMaskCount);
        sites->ForEach(evaluation, rect, [&](const Object& site) {
          output.Add(planner.GetFloorPlan(
              evaluation, {site.rect.x, site.rect.y}, [&](HashRng& rng) {
                return PlanBuilding(site.rect, planner.rules, rng);
              }));
        });
        return output.Finish();
      });
}

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  OpBuilder& ops = builder.ops();
  const auto [min_side, max_side] = params.GetIntegerRange(kRoomMin, kRoomMax);
  RoomPlanner planner = {
      builder.NextSalt(),
      {min_side, max_side,
       params.GetIntegerRange(kCorridorWidth, kRoomMin).first,
       params.GetProbability(kLoops), params.GetProbability(kDoors),
       params.GetBool(kSideView)}};
  if (params.Has(kObject))
    planner.kind = builder.RegisterObjectKind(params.GetString(kObject));
  const std::shared_ptr<const SiteSet> sites =
      params.Has(kWithin) ? builder.FindSites(params.GetString(kWithin))
                          : nullptr;
  const FeatureSetId features =
      sites ? AddBuildings(params, builder, planner, sites)
            : AddDungeon(params, builder, planner);
  if (params.Has(kObject)) builder.AddObjects(features);

  const MaskId floor = ops.ExtractMask(features, kFloorMask);
  builder.DefineOutput(floor);
  builder.DefineOutput(ops.ExtractMask(features, kRoomMask), "room");
  builder.DefineOutput(ops.ExtractMask(features, kDoorMask), "door");
  builder.DefineOutput(ops.MakeObjectRandomField(features), "roll");
  builder.DefineOutput(
      ops.AndNot(sites ? sites->footprints : ops.Dilate(floor, 1, 1), floor),
      "wall");
}

}  // namespace

StageKind GetKind() {
  return {
      "rooms",
      "Generates connected rooms by binary space partitioning. Outputs the "
      "mask of all floor tiles, including corridors and doors; the masks "
      "`NAME.room`, `NAME.door` and `NAME.wall`; and the field `NAME.roll`, "
      "which has one random value in [0, 1) per room and is 1 elsewhere.",
      kParams, BuildStage};
}

}  // namespace terrane::rooms_stage
