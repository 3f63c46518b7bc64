#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/grid/connected_components.h"
#include "server/generator/grid/mask_ops.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::connect_stage {
namespace {

using enum Param::Type;

constexpr Param kOpen = {"open", kCondition, Param::kRequired,
                         "The candidate tiles."};
constexpr Param kTo = {"to", kCondition, Param::kOptional,
                       "A mask that is itself connected and open, such as a "
                       "`network`. Required in an endless world."};
constexpr Param kSteps = {"steps",
                          kInteger,
                          "24",
                          "With `to`: the maximum path length from it, which "
                          "is also the stage's margin.",
                          0,
                          128};
constexpr Param kEnabled = {"enabled", kBool, "true",
                            "If false, the output is `open` unchanged."};
constexpr Param kAlsoName = {"name", kName, Param::kRequired,
                             "The output is named `STAGE.NAME`."};
constexpr Param kAlsoWhere = {"where", kCondition, Param::kRequired,
                              "The condition."};
constexpr const Param* kAlsoParams[] = {&kAlsoName, &kAlsoWhere};
constexpr Param kAlso = {
    .name = "also",
    .type = kTables,
    .default_text = Param::kOptional,
    .description =
        "Additional conditions to store in the global plan, so that chunks "
        "need not recompute the same fields.",
    .max = 4,
    .fields = kAlsoParams};
constexpr const Param* kParams[] = {&kOpen, &kTo, &kSteps, &kEnabled, &kAlso};

// The result is connected: the path from each kept tile to `to` has only kept
// tiles.
MaskId AddBoundedFloodFill(const ParamReader& params, ProgramBuilder& builder,
                           MaskId open) {
  const MaskId to = params.GetCondition(kTo);
  const int64_t steps = params.GetInteger(kSteps);
  return builder.graph().AddNode(
      {{to, Margin::Uniform(steps)}, {open, Margin::Uniform(steps)}},
      [=](Evaluation& evaluation, const Rect& rect) {
        return FloodFillBounded(evaluation.arena(), rect, evaluation.Get(to),
                                evaluation.Get(open), steps);
      });
}

// Stores `masks` in a plan of the entire world, with masks[0] reduced to its
// largest component, and replaces each element with its stored version.
void AddGlobalPlan(const ParamReader& params, ProgramBuilder& builder,
                   std::vector<MaskId>& masks) {
  constexpr int64_t kMaxTiles = int64_t{4096} * 4096;
  WorldDescription& world = builder.description();
  const Rect bounds = {0, 0, world.width, world.height};
  world.global_plan_tile_count = bounds.width * bounds.height;
  if (bounds.empty()) {
    params.ReportError(
        kTo, "is required, because an endless world has no largest region");
  } else if (world.global_plan_tile_count > kMaxTiles) {
    params.ReportError(
        kTo, Format("is required, because the largest region is computed only "
                    "up to 4096 x 4096 tiles, and the world is {} x {}",
                    bounds.width, bounds.height));
  }
  const auto compute = [bounds, query = builder.graph().CreateQuery(masks),
                        salt = builder.NextSalt()](Evaluation& evaluation,
                                                   const Rect& rect) {
    const Plan& plan = evaluation.GetPlan(salt, PlanId::kGlobal, [&] {
      Plan result = {.masks = evaluation.EvaluateToBitmaps(query, bounds)};
      result.masks[0] = FindLargestComponent(result.masks[0].mask());
      return result;
    });
    FeatureSetBuilder output(evaluation.arena(), rect, plan.masks.size());
    output.Add(plan);
    return output.Finish();
  };
  const FeatureSetId features = builder.graph().AddNode({}, compute);
  for (size_t i = 0; i < masks.size(); ++i)
    masks[i] = builder.ops().ExtractMask(features, i);
}

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  std::vector<MaskId> masks = {params.GetCondition(kOpen)};
  std::vector<std::string> suffixes = {""};
  for (const ParamReader& also : params.GetTables(kAlso)) {
    suffixes.push_back(also.GetString(kAlsoName));
    masks.push_back(builder.ops().AndNot(also.GetCondition(kAlsoWhere),
                                         builder.GetOutsideMask()));
  }
  const bool enabled = params.GetBool(kEnabled);
  if (enabled && params.Has(kTo))
    masks[0] = AddBoundedFloodFill(params, builder, masks[0]);
  if (enabled && !params.Has(kTo)) AddGlobalPlan(params, builder, masks);
  for (size_t i = 0; i < masks.size(); ++i)
    builder.DefineOutput(masks[i], suffixes[i]);
}

}  // namespace

StageKind GetKind() {
  return {"connect",
          "Outputs a mask that is one 4-connected region. Without `to`, it is "
          "the largest region of `open`, which is computed in a global plan "
          "before the first chunk and needs a bounded world. With `to`, it is "
          "the tiles of `open` within `steps` steps of `to`.",
          kParams, BuildStage};
}

}  // namespace terrane::connect_stage
