#ifndef TERRANE_SERVER_GENERATOR_FORMULA_PARSER_H_
#define TERRANE_SERVER_GENERATOR_FORMULA_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/formula/fixed_point.h"

namespace terrane {

inline constexpr size_t kMaxFormulaBytes = 4096;
inline constexpr int kMaxFormulaDepth = 64;

struct Expression {
  enum class Kind : uint8_t { kNumber, kName, kOperator, kCall };

  Kind kind = Kind::kNumber;
  FixedPoint number;
  std::string name;  // Of the variable, operator or function.
  std::vector<Expression> operands;
  int depth = 1;
};

// Parses `text` into a syntax tree. `-a` becomes `0 - a`, and `a < b < c`
// becomes `a < b and b < c`.
absl::StatusOr<Expression> ParseFormula(std::string_view text);

// Returns the tokens of `text` with conventional spacing, as in
// "max(a, -1) > 0.5". Seed codes depend on the result, so it must not change.
std::string NormalizeFormulaSpacing(std::string_view text);

// Returns whether `text` is a valid identifier in a formula.
bool IsName(std::string_view text);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_FORMULA_PARSER_H_
