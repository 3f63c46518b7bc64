#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/error_format.h"
#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/stages/prefab.h"
#include "server/generator/stages/stage_registry.h"
#include "server/generator/stages/track/track_planner.h"

namespace terrane::track_stage {
namespace {

using enum Param::Type;

constexpr Param kObstacleTile = {"tile", kTile, Param::kRequired,
                                 "The obstacle's tile."};
constexpr Param kObject = {
    "object", kName, Param::kOptional,
    "If set, each obstacle is also an object of this kind. Required if it is "
    "longer or wider than one tile, or shares its tile with another kind."};
constexpr std::string_view kMoves[] = {"none", "jump", "slide", "strike"};
constexpr Param kPass = {
    .name = "pass",
    .type = kChoice,
    .default_text = "none",
    .description = "The move that passes it without a lane change.",
    .choices = kMoves};
constexpr Param kMinGap = {
    "min_gap",
    kInteger,
    Param::kRequired,
    "The minimum number of columns between two obstacles of this kind.",
    0,
    1000};
constexpr Param kMaxGap = {"max_gap",
                           kInteger,
                           Param::kRequired,
                           "The maximum, unless another obstacle would violate "
                           "a rule or block the trail.",
                           0,
                           1000};
constexpr Param kRate = {"rate",
                         kNumber,
                         Param::kRequired,
                         "The probability in percent at each column beyond "
                         "`min_gap`. 0 disables the kind.",
                         0,
                         100};
constexpr Param kFirstRate = {
    "first_rate", kNumber, "0", "With `ramp`: the rate at column 0.", 0, 100};
constexpr Param kMinLength = {
    "min_length", kInteger, "1", "The minimum length in columns.", 1, 64};
constexpr Param kMaxLength = {"max_length",
                              kInteger,
                              Param::kOptional,
                              "The maximum; defaults to the minimum.",
                              1,
                              64};
constexpr Param kLanes = {"lanes", kInteger, "1", "The width in lanes.",
                          1,       kMaxLanes};
constexpr const Param* kObstacleParams[] = {
    &kObstacleTile, &kObject,    &kPass,      &kMinGap,    &kMaxGap,
    &kRate,         &kFirstRate, &kMinLength, &kMaxLength, &kLanes};

constexpr Param kObstacles = {.name = "obstacles",
                              .type = kTables,
                              .default_text = Param::kRequired,
                              .description =
                                  "The obstacle kinds. Multi-tile kinds are "
                                  "placed first, then the others in order.",
                              .min = 1,
                              .max = 16,
                              .fields = kObstacleParams};
constexpr Param kCoin = {"coin", kTile, Param::kRequired,
                         "The tile that marks the trail. It must be on a "
                         "different layer from the obstacles."};
constexpr Param kBonus = {
    "bonus", kTile, Param::kOptional,
    "Replaces `coin` where the trail passes an obstacle."};
constexpr Param kStart = {"start", kInteger,
                          "16",    "The number of empty columns at the start.",
                          1,       100'000};
constexpr Param kClearance = {
    "clearance",
    kInteger,
    "2",
    "The number of free columns before and after an obstacle, in its lanes.",
    0,
    32};
constexpr Param kSwitchColumns = {"switch_columns",
                                  kInteger,
                                  "2",
                                  "The duration of a lane change in columns. "
                                  "The player occupies both lanes during it.",
                                  1,
                                  32};
constexpr Param kJumpColumns = {
    "jump_columns", kInteger, "3", "The duration of a jump in columns.", 1, 32};
constexpr Param kSlideColumns = {"slide_columns",
                                 kInteger,
                                 "3",
                                 "The duration of a slide in columns.",
                                 1,
                                 32};
constexpr Param kStrikeColumns = {"strike_columns",
                                  kInteger,
                                  "2",
                                  "The duration of a strike in columns.",
                                  1,
                                  32};
constexpr Param kStraight = {
    "straight",
    kInteger,
    "12",
    "The approximate number of columns between the trail's lane changes.",
    1,
    256};
constexpr Param kRamp = {
    "ramp",
    kInteger,
    "0",
    "The number of columns over which each kind's rate goes from `first_rate` "
    "to `rate`. 0 disables the ramp.",
    0,
    2147483647};
constexpr const Param* kParams[] = {
    &kObstacles,     &kCoin,          &kBonus,       &kStart,
    &kClearance,     &kSwitchColumns, &kJumpColumns, &kSlideColumns,
    &kStrikeColumns, &kStraight,      &kRamp};

int64_t GetMoveColumns(const ParamReader& track, const std::string& move) {
  if (move == "jump") return track.GetInteger(kJumpColumns);
  if (move == "slide") return track.GetInteger(kSlideColumns);
  return move == "strike" ? track.GetInteger(kStrikeColumns) : 0;
}

// Returns the name that distinguishes an obstacle kind in the generated world.
std::string GetObstacleName(const ParamReader& obstacle,
                            ProgramBuilder& builder) {
  return obstacle.Has(kObject)
             ? obstacle.GetString(kObject)
             : builder.GetQualifiedName(obstacle.GetTile(kObstacleTile));
}

ObstacleKind ReadObstacleKind(const ParamReader& params,
                              const ParamReader& track, ProgramBuilder& builder,
                              TileTable& tile_table) {
  const auto read_probability = [&](const Param& rate) {
    return static_cast<int32_t>(CeilDiv(params.GetFieldValue(rate), 100));
  };
  ObstacleKind kind = {
      .salt = builder.NextSalt(),
      .mask_index = tile_table.GetMaskIndex(params.GetTile(kObstacleTile)),
      .lanes = params.GetInteger(kLanes),
      .first_probability = read_probability(kFirstRate),
      .probability = read_probability(kRate),
      .move_columns = GetMoveColumns(track, params.GetString(kPass))};
  std::tie(kind.min_gap, kind.max_gap) =
      params.GetIntegerRange(kMinGap, kMaxGap);
  std::tie(kind.min_length, kind.max_length) = params.GetIntegerRange(
      kMinLength, params.Has(kMaxLength) ? kMaxLength : kMinLength);
  if (params.Has(kObject)) {
    kind.object = builder.RegisterObjectKind(params.GetString(kObject));
  } else if (kind.is_multi_tile()) {
    params.ReportError(
        kObject,
        "is required, because this kind is longer or wider than one tile");
  }
  if (params.GetTile(kObstacleTile).layer == track.GetTile(kCoin).layer)
    params.ReportError(kObstacleTile,
                       "must be on a different layer from `coin`");
  const int64_t lanes = builder.description().height;
  if (kind.probability > 0 && kind.lanes > lanes) {
    params.ReportError(kLanes, Format("is {}, but the track has only {} lanes",
                                      kind.lanes, lanes));
  } else if (kind.probability > 0 && kind.lanes == lanes &&
             kind.min_length > kind.move_columns) {
    params.ReportError(kPass,
                       "this kind covers every lane, so it needs a move that "
                       "lasts at least `min_length` columns");
  }
  return kind;
}

Promise MakeObstaclePromise(const ParamReader& params, const ObstacleKind& kind,
                            ProgramBuilder& builder) {
  Promise promise = {
      "track_obstacle",
      {{"min_gap", kind.min_gap},
       {"max_gap", kind.max_gap},
       {"min_length", kind.min_length},
       {"max_length", kind.max_length},
       {"lanes", kind.lanes}},
      {{"tile", {builder.GetQualifiedName(params.GetTile(kObstacleTile))}},
       {"pass", {params.GetString(kPass)}}}};
  if (kind.object) promise.names["object"] = {params.GetString(kObject)};
  return promise;
}

Promise MakeTrackPromise(const ParamReader& params, ProgramBuilder& builder) {
  Promise promise = {.kind = "track"};
  for (const Param* param : {&kStart, &kClearance, &kSwitchColumns,
                             &kJumpColumns, &kSlideColumns, &kStrikeColumns})
    promise.numbers[std::string(param->name)] = params.GetInteger(*param);
  for (const Param* param : {&kCoin, &kBonus}) {
    if (params.Has(*param))
      promise.names["coins"].push_back(
          builder.GetQualifiedName(params.GetTile(*param)));
  }
  return promise;
}

TrackRules ReadRules(const ParamReader& params, ProgramBuilder& builder,
                     TileTable& tile_table) {
  WorldDescription& world = builder.description();
  TrackRules rules = {
      .safe_path = {.lanes = world.height,
                    .start = params.GetInteger(kStart),
                    .end = world.bounds.right(),
                    .switch_columns = params.GetInteger(kSwitchColumns),
                    .straight = params.GetInteger(kStraight)},
      .clearance = params.GetInteger(kClearance),
      .ramp = params.GetInteger(kRamp)};
  world.promises.push_back(MakeTrackPromise(params, builder));
  std::set<std::string> names;
  for (const ParamReader& obstacle : params.GetTables(kObstacles)) {
    const ObstacleKind kind =
        ReadObstacleKind(obstacle, params, builder, tile_table);
    const std::string name = GetObstacleName(obstacle, builder);
    if (!names.insert(name).second) {
      obstacle.ReportError(
          kObject, Format("an earlier kind is also {}; set a distinct `object`",
                          Quote(name)));
    }
    if (kind.probability == 0) continue;
    rules.kinds.push_back(kind);
    world.promises.push_back(MakeObstaclePromise(obstacle, kind, builder));
  }
  std::ranges::stable_partition(rules.kinds, &ObstacleKind::is_multi_tile);
  rules.mask_count = tile_table.mask_count() + 1;
  return rules;
}

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  const WorldDescription& world = builder.description();
  if (world.bounds.x != 0 || world.height < 1 || world.height > kMaxLanes) {
    params.SetErrorLocation();
    builder.diagnostics().ReportError(
        Format("a track needs a [world] with a height of 1 to {} lanes, "
               "and a width or from_zero = true",
               kMaxLanes));
    return;
  }
  const uint64_t salt = builder.NextSalt();
  TileTable tile_table;
  const TrackRules rules = ReadRules(params, builder, tile_table);
  const Point spawn = {0, rules.safe_path.first_lane()};
  const auto compute = [=, spawn_kind = builder.RegisterObjectKind("spawn"),
                        columns = rules.GetPlanWidth()](Evaluation& evaluation,
                                                        const Rect& rect) {
    FeatureSetBuilder output(evaluation.arena(), rect, rules.mask_count);
    const uint64_t key = evaluation.DeriveKey(salt);
    output.Add(
        {MakeObjectId(salt, spawn, 0), spawn_kind, Rect::FromPoint(spawn)});
    const Rect part =
        rect.Intersect({0, 0, rules.safe_path.end, rules.safe_path.lanes});
    for (int64_t i = part.x / columns;
         !part.empty() && i * columns < part.right(); ++i) {
      output.Add(evaluation.GetPlan(salt, {i, 0}, [&] {
        return rules.MakePlan(evaluation.arena(), key, i);
      }));
    }
    return output.Finish();
  };
  const FeatureSetId features = builder.graph().AddNode({}, compute);
  const MaskId obstacles =
      tile_table.AddToWorld(builder, features, /*has_objects=*/true);
  const MaskId safe_path =
      builder.ops().ExtractMask(features, rules.mask_count - 1);
  builder.layers().Paint(params.GetTile(kCoin), safe_path);
  if (params.Has(kBonus))
    builder.layers().Paint(params.GetTile(kBonus),
                           builder.ops().And(safe_path, obstacles));
  builder.MarkOccupied(safe_path);
  builder.DefineOutput(obstacles);
  builder.DefineOutput(safe_path, "trail");
  params.SetErrorLocation();
  builder.SetSpawnFinder(
      [spawn](Evaluation&) -> absl::StatusOr<Point> { return spawn; });
}

}  // namespace

StageKind GetKind() {
  return {"track",
          "Generates an endless-runner track with one lane per row: the spawn, "
          "a trail of coins that is always passable, and obstacles around it. "
          "Outputs the mask of the obstacles, and the mask `NAME.trail`.",
          kParams, BuildStage};
}

}  // namespace terrane::track_stage
