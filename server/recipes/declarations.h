#ifndef TERRANE_SERVER_RECIPES_DECLARATIONS_H_
#define TERRANE_SERVER_RECIPES_DECLARATIONS_H_

#include <vector>

#include "server/generator/compiler/param_reader.h"
#include "server/generator/compiler/program_builder.h"
#include "server/recipes/settings.h"

// Reads the sections of a recipe that precede its stages.

namespace terrane {

// Returns the settings in file order.
std::vector<Setting> ReadSettings(const ParamReader& recipe,
                                  ProgramBuilder& builder);

void ReadLayers(const ParamReader& recipe, ProgramBuilder& builder);
void ReadObjectKinds(const ParamReader& recipe, ProgramBuilder& builder);
// Call it after ReadLayers().
void ReadWorld(const ParamReader& recipe, ProgramBuilder& builder);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_DECLARATIONS_H_
