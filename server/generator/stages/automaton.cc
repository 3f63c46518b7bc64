#include <cstdint>

#include "server/generator/graph/evaluation.h"
#include "server/generator/grid/mask_ops.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::automaton_stage {
namespace {

using enum Param::Type;

constexpr Param kStart = {
    "start", kCondition, Param::kRequired,
    "The walls before the first pass, such as `chance(0.45)`."};
constexpr Param kPasses = {
    "passes", kInteger,
    "5",      "The number of generations. Each one adds a tile of margin.",
    0,        32};
constexpr Param kBirth = {"birth",
                          kInteger,
                          "5",
                          "An open tile becomes a wall if at least this many "
                          "of its 8 neighbors are walls.",
                          0,
                          9};
constexpr Param kSurvival = {
    "survival",
    kInteger,
    "4",
    "A wall survives if at least this many of its neighbors are walls.",
    0,
    9};
constexpr Param kKeepOpen = {
    "keep_open", kCondition, "false",
    "Tiles that are open before and after every pass."};
constexpr const Param* kParams[] = {&kStart, &kPasses, &kBirth, &kSurvival,
                                    &kKeepOpen};

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  OpBuilder& ops = builder.ops();
  const MaskId open = params.GetCondition(kKeepOpen);
  const auto constrain = [&](MaskId walls) {
    return ops.Or(builder.GetOutsideMask(), ops.AndNot(walls, open));
  };
  const auto birth = static_cast<int>(params.GetInteger(kBirth));
  const auto survival = static_cast<int>(params.GetInteger(kSurvival));
  MaskId walls = constrain(params.GetCondition(kStart));
  for (int64_t remaining = params.GetInteger(kPasses); remaining > 0;
       --remaining) {
    walls = constrain(builder.graph().AddNode(
        {{walls, Margin::Uniform(1)}},
        [=](Evaluation& evaluation, const Rect& rect) {
          return RunAutomatonPass(evaluation.arena(), rect,
                                  evaluation.Get(walls), birth, survival);
        }));
  }
  builder.DefineOutput(walls);
}

}  // namespace

StageKind GetKind() {
  return {"automaton",
          "Smooths a mask with a cellular automaton, and outputs the mask of "
          "its walls. A wall is whatever `start` sets, such as rock in a cave "
          "or water around an island. Tiles outside a bounded world are walls.",
          kParams, BuildStage};
}

}  // namespace terrane::automaton_stage
