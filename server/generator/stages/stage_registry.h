#ifndef TERRANE_SERVER_GENERATOR_STAGES_STAGE_REGISTRY_H_
#define TERRANE_SERVER_GENERATOR_STAGES_STAGE_REGISTRY_H_

#include <span>
#include <string_view>

#include "server/generator/compiler/param_reader.h"
#include "server/generator/compiler/program_builder.h"

namespace terrane {

// The implementation of one value of a stage's `kind` key.
struct StageKind {
  std::string_view name;
  // For docs/reference.md. It also describes the outputs.
  std::string_view description;
  ParamList params;
  // Adds the stage's nodes and defines its outputs, or reports an error.
  void (*build)(const ParamReader& params, ProgramBuilder& builder);
};

// Returns all stage kinds, in the order of docs/reference.md.
std::span<const StageKind> GetStageKinds();

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_STAGE_REGISTRY_H_
