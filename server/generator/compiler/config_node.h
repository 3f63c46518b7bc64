#ifndef TERRANE_SERVER_GENERATOR_COMPILER_CONFIG_NODE_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_CONFIG_NODE_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace terrane {

// A node of a parsed recipe, independent of the file format.
struct ConfigNode {
  // The numeric values are part of recipe fingerprints and must not change.
  enum class Type : uint8_t { kBool, kNumber, kString, kList, kTable };

  Type type = Type::kTable;
  std::string key;  // Its key in the parent table.
  int line = 0;
  double number = 0;        // For kBool, 1 or 0.
  bool is_rounded = false;  // An integer that `number` cannot hold exactly.
  std::string text;
  std::vector<ConfigNode> children;  // Sorted by key for kTable.

  const ConfigNode* Find(std::string_view name) const {
    const auto found = std::ranges::find(children, name, &ConfigNode::key);
    return found == children.end() ? nullptr : &*found;
  }
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_CONFIG_NODE_H_
