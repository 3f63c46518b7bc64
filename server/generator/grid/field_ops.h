#ifndef TERRANE_SERVER_GENERATOR_GRID_FIELD_OPS_H_
#define TERRANE_SERVER_GENERATOR_GRID_FIELD_OPS_H_

#include <cstdint>

#include "server/generator/grid/arena.h"
#include "server/generator/grid/field.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

// Operations on fields. Each result covers at least `rect`. The caller must
// rule out overflow and division by zero with ComputeRange().

namespace terrane {

enum class FieldOp : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,  // Rounds to nearest.
  kScale,     // Like kMultiply, but `b` has 32 fraction bits.
  kDivide,    // Rounds down.
  kModulo,    // b > 0; the result is never negative.
  kMin,
  kMax,
  kDistance,   // |a - b|
  kRoundDown,  // To a multiple of b, a power of two.
};

// Returns bounds on `op` for all operands in `a` and `b`, which must fit in 32
// bits.
Range ComputeRange(FieldOp op, Range a, Range b);

Field MakeConstantField(Arena& arena, const Rect& rect, int32_t value);
Field Apply(Arena& arena, const Rect& rect, FieldOp op, const Field& a,
            const Field& b);
Field Select(Arena& arena, const Rect& rect, const Mask& condition,
             const Field& if_true, const Field& if_false);
// Returns, for each tile, the minimum or maximum of `a` within `radius_x`
// columns and `radius_y` rows. `op` is kMin or kMax.
Field ComputeWindowExtremum(Arena& arena, const Rect& rect, FieldOp op,
                            const Field& a, int64_t radius_x, int64_t radius_y);
// Returns, for each tile, the sum of `a` within `radius` tiles along `axis`,
// multiplied by `scale` as in FieldOp::kScale. It keeps a running sum, so the
// cost is nearly independent of `radius`.
Field ComputeWindowSum(Arena& arena, const Rect& rect, const Field& a,
                       Axis axis, int64_t radius, int32_t scale);
Mask CompareLess(Arena& arena, const Rect& rect, const Field& a,
                 const Field& b);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_FIELD_OPS_H_
