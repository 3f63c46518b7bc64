#ifndef TERRANE_SERVER_GENERATOR_COMPILER_CHANCE_COMPILER_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_CHANCE_COMPILER_H_

#include <cstdint>

#include "server/generator/compiler/program_builder.h"
#include "server/generator/formula/fixed_point.h"
#include "server/generator/grid/hash.h"

// A chance of 1/4096 or more is rounded to a multiple of 1/65536, the precision
// of a field. A lower one, a rare chance, keeps 32 fraction bits.

namespace terrane {

// `chance` must be from 0 to 1.
Probability ToProbability(ProgramBuilder& builder, FixedPoint chance);

// Reports an error if `chance`, or a branch of its `if`, is outside [0, 1] on
// every tile.
void CheckChanceRange(ProgramBuilder& builder, const FieldId& chance);

// Returns a mask that is set on each tile with probability `chance`.
MaskId CompileRandomMask(ProgramBuilder& builder, uint64_t salt,
                         const FieldId& chance);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_CHANCE_COMPILER_H_
