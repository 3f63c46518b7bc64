#include "server/generator/stages/stage_registry.h"

#include <span>

// To add a stage kind, define `StageKind GetKind()` in the namespace
// terrane::<name>_stage, and add <name> here. The namespace keeps the stages'
// local names apart in a unity build.
#define TERRANE_STAGE_KINDS(KIND) \
  KIND(noise)                     \
  KIND(formula)                   \
  KIND(automaton)                 \
  KIND(connect)                   \
  KIND(sites)                     \
  KIND(network)                   \
  KIND(rooms)                     \
  KIND(paint)                     \
  KIND(scatter)                   \
  KIND(spawn)                     \
  KIND(track)

#define TERRANE_DECLARE_STAGE(name) \
  namespace name##_stage {          \
    StageKind GetKind();            \
  }
#define TERRANE_GET_STAGE_KIND(name) name##_stage::GetKind(),

namespace terrane {

TERRANE_STAGE_KINDS(TERRANE_DECLARE_STAGE)

std::span<const StageKind> GetStageKinds() {
  static const StageKind kKinds[] = {
      TERRANE_STAGE_KINDS(TERRANE_GET_STAGE_KIND)};
  return kKinds;
}

}  // namespace terrane
