#include "server/recipes/canonical_form.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "server/generator/formula/parser.h"

namespace terrane {
namespace {

// Removes the whitespace that does not move a character relative to the others.
std::string CanonicalizeStamp(const std::string& stamp) {
  std::vector<std::string> rows = absl::StrSplit(stamp, '\n');
  size_t indent = std::string::npos;
  for (std::string& row : rows) {
    absl::StripTrailingAsciiWhitespace(&row);
    std::ranges::replace_if(row, absl::ascii_isspace, ' ');
    indent = std::min(indent, row.find_first_not_of(' '));
  }
  while (!rows.empty() && rows.back().empty()) rows.pop_back();
  std::string canonical;
  for (const std::string& row : rows) {
    if (!row.empty()) canonical.append(row, indent);
    if (!canonical.empty()) canonical += '\n';
  }
  // A single row is usually written as a one-line string.
  if (std::ranges::count(canonical, '\n') == 1) canonical.pop_back();
  return canonical;
}

// A formula that is one number becomes that number.
void CanonicalizeFormula(ConfigNode& node) {
  node.text = NormalizeFormulaSpacing(node.text);
  double number = 0;
  if (node.text.find_first_not_of("-.0123456789") != std::string::npos ||
      !absl::SimpleAtod(node.text, &number))
    return;
  node.type = ConfigNode::Type::kNumber;
  node.number = number;
  node.text.clear();
}

void Canonicalize(ConfigNode& node) {
  for (ConfigNode& child : node.children) {
    if (child.type != ConfigNode::Type::kString) {
      Canonicalize(child);
    } else if (node.key == "properties" || child.key == "glyph" ||
               child.key == "about") {
      // The game or the user receives this text unchanged.
    } else if (child.key == "color") {
      absl::AsciiStrToLower(&child.text);
    } else if (child.key == "stamp") {
      child.text = CanonicalizeStamp(child.text);
    } else {
      // A name is a formula of one token, and so is unchanged.
      CanonicalizeFormula(child);
    }
  }
}

}  // namespace

ConfigNode ToCanonicalForm(ConfigNode node) {
  Canonicalize(node);
  return node;
}

}  // namespace terrane
