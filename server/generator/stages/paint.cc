#include <vector>

#include "server/generator/stages/stage_registry.h"

namespace terrane::paint_stage {
namespace {

using enum Param::Type;

constexpr Param kRuleTile = {"tile", kTile, Param::kRequired,
                             "The tile to paint."};
constexpr Param kRuleWhere = {"where", kCondition, "true",
                              "The condition of this rule."};
constexpr const Param* kRuleParams[] = {&kRuleTile, &kRuleWhere};

constexpr Param kWhere = {"where", kCondition, "true", "Restricts all rules."};
constexpr Param kRules = {
    .name = "rules",
    .type = kTables,
    .default_text = Param::kRequired,
    .description =
        "On each layer, the first matching rule determines a tile. Conditions "
        "read the layers as they were before this stage.",
    .min = 1,
    .max = 1024,
    .fields = kRuleParams};
constexpr const Param* kParams[] = {&kWhere, &kRules};

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  const MaskId where = params.GetCondition(kWhere);
  std::vector<PaintOp> paint_ops;
  for (const ParamReader& rule : params.GetTables(kRules)) {
    const TileRef tile = rule.GetTile(kRuleTile);
    paint_ops.push_back(
        {builder.ops().And(where, rule.GetCondition(kRuleWhere)), tile});
  }
  // Paint in reverse order, so that the first matching rule is on top.
  MaskId painted = OpBuilder::kNever;
  for (; !paint_ops.empty(); paint_ops.pop_back()) {
    builder.layers().Paint(paint_ops.back().tile, paint_ops.back().mask);
    painted = builder.ops().Or(painted, paint_ops.back().mask);
  }
  builder.DefineOutput(painted);
}

}  // namespace

StageKind GetKind() {
  return {"paint",
          "Paints tiles on layers by ordered rules, for elevation bands, "
          "biomes, strata and ores. Outputs the mask of the painted tiles.",
          kParams, BuildStage};
}

}  // namespace terrane::paint_stage
