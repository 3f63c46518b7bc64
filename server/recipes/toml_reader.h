#ifndef TERRANE_SERVER_RECIPES_TOML_READER_H_
#define TERRANE_SERVER_RECIPES_TOML_READER_H_

#include <string_view>

#include "server/generator/compiler/config_node.h"
#include "server/generator/compiler/diagnostics.h"

namespace terrane {

// Reports an error if `text` is not valid TOML, or exceeds the size or nesting
// limit.
ConfigNode ReadToml(std::string_view text, Diagnostics& diagnostics);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_TOML_READER_H_
