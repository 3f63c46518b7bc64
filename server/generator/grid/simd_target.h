#ifndef TERRANE_SERVER_GENERATOR_GRID_SIMD_TARGET_H_
#define TERRANE_SERVER_GENERATOR_GRID_SIMD_TARGET_H_

#include <string_view>

namespace terrane {

// Returns Highway's name for the instruction set that the kernels use.
std::string_view GetSimdTargetName();

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_SIMD_TARGET_H_
