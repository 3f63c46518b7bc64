#include "server/recipes/toml_reader.h"

// Debian's shared library lacks TOML 1.1, so this file compiles its own parser.
// It has a namespace of its own, because a game may link another toml++.
#undef TOML_HEADER_ONLY
#undef TOML_SHARED_LIB
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 64
#define toml terrane_toml
#include <toml++/toml.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/format.h"
#include "server/recipes/recipe.h"

namespace terrane {
namespace {

constexpr int kMaxNesting = 16;

ConfigNode ConvertTomlNode(const toml::node& node, int depth,
                           Diagnostics& diagnostics) {
  ConfigNode entry = {
      .line = std::max(static_cast<int>(node.source().begin.line), 1)};
  if (depth > kMaxNesting) {
    diagnostics.SetLocation(entry.line, "");
    diagnostics.ReportError(Format(
        "tables and lists nest deeper than the limit of {}", kMaxNesting));
  } else if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) {
      entry.children.push_back(ConvertTomlNode(value, depth + 1, diagnostics));
      entry.children.back().key = key.str();
    }
  } else if (const toml::array* array = node.as_array()) {
    entry.type = ConfigNode::Type::kList;
    for (const toml::node& value : *array)
      entry.children.push_back(ConvertTomlNode(value, depth + 1, diagnostics));
  } else if (node.is_string()) {
    entry.type = ConfigNode::Type::kString;
    entry.text = node.as_string()->get();
  } else if (node.is_boolean()) {
    entry.type = ConfigNode::Type::kBool;
    entry.number = node.as_boolean()->get() ? 1 : 0;
  } else if (node.is_number()) {
    entry.type = ConfigNode::Type::kNumber;
    entry.number = node.is_integer()
                       ? static_cast<double>(node.as_integer()->get())
                       : node.as_floating_point()->get();
    entry.is_rounded =
        node.is_integer() &&
        (entry.number >= 0x1p63 ||
         static_cast<int64_t>(entry.number) != node.as_integer()->get());
  } else {
    diagnostics.SetLocation(entry.line, "");
    diagnostics.ReportError(
        "dates and times are not supported; write the value as a quoted "
        "string");
  }
  return entry;
}

// toml++ limits the nesting of brackets but not of dotted keys, which can
// overflow the stack. A key cannot span lines, so limiting the dots per line
// bounds the depth.
void CheckDotsPerLine(std::string_view text, Diagnostics& diagnostics) {
  constexpr int kMaxDots = 128;
  int line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n') {
      ++line;
      dots = 0;
    } else if (c == '.' && ++dots > kMaxDots) {
      diagnostics.SetLocation(line, "");
      diagnostics.ReportError(Format(
          "a line has more dots than the limit of {}; split it", kMaxDots));
      return;
    }
  }
}

}  // namespace

ConfigNode ReadToml(std::string_view text, Diagnostics& diagnostics) {
  if (text.size() > kMaxRecipeBytes) {
    diagnostics.ReportError(
        Format("the recipe is larger than the limit of {} MiB",
               kMaxRecipeBytes >> 20));
  }
  if (diagnostics.ok()) CheckDotsPerLine(text, diagnostics);
  if (!diagnostics.ok()) return {};
  try {
    return ConvertTomlNode(toml::parse(text), 0, diagnostics);
  } catch (const toml::parse_error& error) {
    diagnostics.SetLocation(static_cast<int>(error.source().begin.line), "");
    diagnostics.ReportError(std::string(error.description()));
    return {};
  }
}

}  // namespace terrane
