#ifndef TERRANE_SERVER_GENERATOR_COMPILER_RECIPE_VERSION_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_RECIPE_VERSION_H_

#include <cstdint>

namespace terrane {

// The rules by which a recipe is compiled. A saved world keeps the version that
// it was created with. The values are stored, and must not change.
enum class RecipeVersion : uint8_t {
  // A world that release 0.1.0 saved: like kRoundedChances, with no work
  // budget.
  kUnmetered = 0,
  // A world from a seed code of release 0.1.0. Every chance is rounded to a
  // multiple of 1/65536, and the checks that release lacked are skipped.
  kRoundedChances = 1,
  kCurrent = 2,
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_RECIPE_VERSION_H_
