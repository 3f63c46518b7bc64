#ifndef TERRANE_SERVER_RECIPES_CANONICAL_FORM_H_
#define TERRANE_SERVER_RECIPES_CANONICAL_FORM_H_

#include "server/generator/compiler/config_node.h"

namespace terrane {

// Returns a recipe, or a table of one, with its formulas spaced as in the
// presets, its numbers unquoted, its stamps unindented and its colors in lower
// case. Seed codes depend on the result, so it must not change.
ConfigNode ToCanonicalForm(ConfigNode node);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_CANONICAL_FORM_H_
