#ifndef TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_FUNCTIONS_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_FUNCTIONS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "server/generator/compiler/program_builder.h"

namespace terrane {

// A built-in function of the formula language. docs/reference.md is generated
// from these declarations.
struct FormulaFunction {
  enum class ArgumentType : uint8_t {
    kAny,
    kCondition,
    kNumber,
    kLikePrevious,  // A condition or a number, as the previous argument is.
    kChance,
    kOffset,  // A constant number of tiles.
    kRadius,  // An offset that is not negative.
  };

  std::string_view name;
  std::string_view arguments;
  size_t min_argument_count;
  size_t max_argument_count;
  // The last type also applies to any further arguments.
  std::array<ArgumentType, 3> argument_types;
  std::string_view description;
  FormulaValue (*call)(ProgramBuilder&, std::span<const FormulaValue>);
};

std::span<const FormulaFunction> GetFormulaFunctions();

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_FUNCTIONS_H_
