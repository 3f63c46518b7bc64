#ifndef TERRANE_SERVER_RECIPES_PROMISES_H_
#define TERRANE_SERVER_RECIPES_PROMISES_H_

#include <span>
#include <string_view>

#include "server/generator/compiler/param_reader.h"
#include "server/generator/compiler/program_builder.h"

namespace terrane {

// The declaration of one value of a promise's `kind` key.
struct PromiseKind {
  std::string_view name;
  std::string_view description;
  ParamList params;
};

// Returns the kinds that a recipe can list, in the order of docs/reference.md.
std::span<const PromiseKind> GetPromiseKinds();

// Adds the promise to the world description, unless its `when` is false. Tile
// names are qualified as "layer.tile". Call it after the stages, which add
// object kinds.
void ReadPromise(const PromiseKind& kind, const ParamReader& params,
                 ProgramBuilder& builder);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_PROMISES_H_
