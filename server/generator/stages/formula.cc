#include "server/generator/stages/stage_registry.h"

namespace terrane::formula_stage {
namespace {

constexpr Param kValue = {
    "value", Param::Type::kFormula, Param::kRequired,
    "A number or a condition, either per tile or constant."};
constexpr const Param* kParams[] = {&kValue};

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  builder.DefineOutput(params.GetFormula(kValue));
}

}  // namespace

StageKind GetKind() {
  return {"formula",
          "Outputs the value of a formula, so that later stages can use it by "
          "name.",
          kParams, BuildStage};
}

}  // namespace terrane::formula_stage
