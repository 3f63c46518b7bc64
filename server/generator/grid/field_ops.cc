#include "server/generator/grid/field_ops.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "server/generator/grid/mask_ops.h"
#include "server/generator/grid/sliding_window.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/generator/grid/field_ops.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

// Calls `callback(read)`, where `read(row, column)` loads a vector of `field`.
// One operand of most operations is a constant, which then stays in a register.
template <typename Callback>
HWY_INLINE void WithReader(const Field field, const Callback& callback) {
  if (field.range.is_constant()) {
    callback([value = static_cast<int32_t>(field.range.low)](int64_t, int64_t)
                 HWY_ATTR { return hn::Set(kI32, value); });
  } else {
    callback([=](int64_t row, int64_t column) HWY_ATTR {
      return hn::LoadU(kI32, field.GetRow(row, column));
    });
  }
}

template <typename Op>
HWY_INLINE void ApplyElementwise(const Field out, const Field a, const Field b,
                                 const Op& op) {
  const int64_t columns = out.stored_columns();
  WithReader(b, [&](const auto right) HWY_ATTR {
    for (int64_t row = 0; row < out.stored_rows(); ++row) {
      int32_t* const values = out.GetRow(row);
      for (int64_t x = 0; x < columns; x += GetLaneCount<int32_t>())
        hn::Store(op(hn::LoadU(kI32, a.GetRow(row, x)), right(row, x)), kI32,
                  values + x);
    }
  });
}

// Returns false for the operations that have no SIMD implementation.
bool ApplyVectorized(FieldOp op, const Field& out, const Field& a,
                     const Field& b) {
  const auto apply = [&](const auto& vector_op) HWY_ATTR {
    ApplyElementwise(out, a, b, vector_op);
    return true;
  };
  switch (op) {
    case FieldOp::kAdd:
      return apply([](VecI32 p, VecI32 q) HWY_ATTR { return hn::Add(p, q); });
    case FieldOp::kSubtract:
      return apply([](VecI32 p, VecI32 q) HWY_ATTR { return hn::Sub(p, q); });
    case FieldOp::kMultiply:
      return apply([](VecI32 p, VecI32 q)
                       HWY_ATTR { return MultiplyAndShift<16>(p, q); });
    case FieldOp::kScale:
      return apply([](VecI32 p, VecI32 q)
                       HWY_ATTR { return MultiplyAndShift<32>(p, q); });
    case FieldOp::kMin:
      return apply([](VecI32 p, VecI32 q) HWY_ATTR { return hn::Min(p, q); });
    case FieldOp::kMax:
      return apply([](VecI32 p, VecI32 q) HWY_ATTR { return hn::Max(p, q); });
    case FieldOp::kDistance:
      return apply([](VecI32 p, VecI32 q) HWY_ATTR {
        return hn::Sub(hn::Max(p, q), hn::Min(p, q));
      });
    case FieldOp::kRoundDown:
      return apply([](VecI32 p, VecI32 q)
                       HWY_ATTR { return hn::And(p, hn::Neg(q)); });
    case FieldOp::kDivide:
    case FieldOp::kModulo:
      break;
  }
  return false;
}

void SelectLanes(const Field out, const Mask& condition, const Field if_true,
                 const Field if_false) {
  const Rect rect = out.rect;
  for (int64_t x = 0; x < rect.width; x += kWordBits) {
    const Mask::Strip strip = condition.GetStrip(rect.x + x, rect.y);
    const int64_t end = std::min(x + kWordBits, rect.width);
    for (int64_t row = 0; row < rect.height; ++row) {
      const uint64_t word = strip[row];
      for (int64_t i = x; i < end; i += GetLaneCount<int32_t>()) {
        hn::Store(hn::IfThenElse(MakeLaneMask<int32_t>(word >> (i - x)),
                                 hn::LoadU(kI32, if_true.GetRow(row, i)),
                                 hn::LoadU(kI32, if_false.GetRow(row, i))),
                  kI32, out.GetRow(row) + i);
      }
    }
  }
}

template <typename Left, typename Right>
HWY_NOINLINE void CompareRows(const MutableMask out, int64_t rows,
                              const Left left, const Right right) {
  const Rect rect = out.rect();
  for (int64_t x = 0; x < rect.width; x += kWordBits) {
    uint64_t* words = out.GetColumn(rect.x + x);
    FillWords<int32_t>(words, rows, rect.width - x,
                       [&](int64_t row, int64_t i) HWY_ATTR {
                         return hn::Lt(left(row, x + i), right(row, x + i));
                       });
    std::fill(words + rows, words + rect.height, words[0]);
  }
}

void CompareLanes(const MutableMask& out, const Field& a, const Field& b) {
  const int64_t rows =
      (a.uniformity() & b.uniformity()).equal_rows ? 1 : out.rect().height;
  WithReader(a, [&](const auto& left) HWY_ATTR {
    WithReader(b, [&](const auto& right)
                      HWY_ATTR { CompareRows(out, rows, left, right); });
  });
}

// Returns the inclusive prefix sums of the lanes of `v`. `lane` holds the lane
// indices.
template <int kStep = 1>
HWY_INLINE VecI32 ComputePrefixSums(VecI32 v, VecI32 lane) {
  if constexpr (kStep >= hn::MaxLanes(kI32)) {
    return v;
  } else {
    const VecI32 from = hn::Sub(lane, hn::Set(kI32, kStep));
    const VecI32 earlier = hn::TableLookupLanes(
        v, hn::IndicesFromVec(kI32, hn::Max(from, hn::Zero(kI32))));
    return ComputePrefixSums<2 * kStep>(
        hn::Add(v, hn::AndNot(hn::BroadcastSignBit(from), earlier)), lane);
  }
}

void SumAlongX(const Field out, const Field input, int64_t window_size,
               int32_t scale) {
  const VecI32 lane = hn::Iota(kI32, 0);
  const auto last_lane = hn::IndicesFromVec(
      kI32, hn::Set(kI32, static_cast<int32_t>(GetLaneCount<int32_t>() - 1)));
  for (int64_t row = 0; row < out.stored_rows(); ++row) {
    const int32_t* tiles = input.GetRow(row);
    VecI32 first =
        hn::Set(kI32, std::accumulate(tiles, tiles + window_size, 0));
    for (int64_t x = 0; x < out.rect.width; x += GetLaneCount<int32_t>()) {
      const VecI32 delta = hn::Sub(hn::LoadU(kI32, tiles + x + window_size),
                                   hn::LoadU(kI32, tiles + x));
      const VecI32 delta_sums = ComputePrefixSums(delta, lane);
      const VecI32 sum = hn::Add(first, hn::Sub(delta_sums, delta));
      hn::Store(MultiplyAndShift<32>(sum, hn::Set(kI32, scale)), kI32,
                out.GetRow(row) + x);
      first = hn::Add(first, hn::TableLookupLanes(delta_sums, last_lane));
    }
  }
}

// `sums` is scratch memory for one row.
void SumAlongY(const Field out, const Field input, int64_t window_size,
               int32_t scale, int32_t* sums) {
  const int64_t width = out.stored_columns();
  for (int64_t x = 0; x < width; x += GetLaneCount<int32_t>()) {
    VecI32 sum = hn::Zero(kI32);
    for (int64_t row = 0; row < window_size - 1; ++row)
      sum = hn::Add(sum, hn::LoadU(kI32, input.GetRow(row) + x));
    hn::Store(sum, kI32, sums + x);
  }
  for (int64_t row = 0; row < out.rect.height; ++row) {
    for (int64_t x = 0; x < width; x += GetLaneCount<int32_t>()) {
      const VecI32 sum =
          hn::Add(hn::Load(kI32, sums + x),
                  hn::LoadU(kI32, input.GetRow(row + window_size - 1) + x));
      hn::Store(MultiplyAndShift<32>(sum, hn::Set(kI32, scale)), kI32,
                out.GetRow(row) + x);
      hn::Store(hn::Sub(sum, hn::LoadU(kI32, input.GetRow(row) + x)), kI32,
                sums + x);
    }
  }
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(ApplyVectorized);
HWY_EXPORT(SelectLanes);
HWY_EXPORT(CompareLanes);
HWY_EXPORT(SumAlongX);
HWY_EXPORT(SumAlongY);

namespace {

int64_t ApplyScalar(FieldOp op, int64_t a, int64_t b) {
  switch (op) {
    case FieldOp::kAdd:
      return a + b;
    case FieldOp::kSubtract:
      return a - b;
    case FieldOp::kMultiply:
      return ((a * b) + (kOne / 2)) >> kFractionBits;
    case FieldOp::kScale:
      return ((a * b) + (int64_t{1} << 31)) >> 32;
    case FieldOp::kDivide:
      return b > 0 ? FloorDiv(a * kOne, b) : FloorDiv(-a * kOne, -b);
    case FieldOp::kModulo:
      return a - (FloorDiv(a, b) * b);
    case FieldOp::kMin:
      return std::min(a, b);
    case FieldOp::kMax:
      return std::max(a, b);
    case FieldOp::kDistance:
      return std::abs(a - b);
    case FieldOp::kRoundDown:
      return a & -b;
  }
  return 0;
}

}  // namespace

Range ComputeRange(FieldOp op, Range a, Range b) {
  if (op == FieldOp::kModulo && !(a.is_constant() && b.is_constant())) {
    return {0, b.high - 1};
  }
  const auto [low, high] = std::minmax(
      {ApplyScalar(op, a.low, b.low), ApplyScalar(op, a.low, b.high),
       ApplyScalar(op, a.high, b.low), ApplyScalar(op, a.high, b.high)});
  const bool ranges_overlap = a.low <= b.high && b.low <= a.high;
  return {op == FieldOp::kDistance && ranges_overlap ? 0 : low, high};
}

Field MakeConstantField(Arena& arena, const Rect& rect, int32_t value) {
  Field out = Field::Allocate(arena, rect, {true, true});
  std::fill_n(out.values, Field::kLanes, value);
  out.range = {value, value};
  return out;
}

Field Apply(Arena& arena, const Rect& rect, FieldOp op, const Field& a,
            const Field& b) {
  const Range range = ComputeRange(op, a.range, b.range);
  if (range.is_constant()) return MakeConstantField(arena, rect, range.low);
  const Field left = a.Crop(rect);
  const Field right = b.Crop(rect);
  if (op == FieldOp::kMin || op == FieldOp::kMax) {
    if (a.range.high <= b.range.low) return op == FieldOp::kMin ? a : b;
    if (b.range.high <= a.range.low) return op == FieldOp::kMin ? b : a;
  }
  Field out = Field::Allocate(arena, rect, a.uniformity() & b.uniformity());
  out.range = range;
  if (HWY_DYNAMIC_DISPATCH(ApplyVectorized)(op, out, left, right)) return out;
  for (int64_t row = 0; row < out.stored_rows(); ++row) {
    for (int64_t x = 0; x < out.stored_columns(); ++x) {
      out.GetRow(row)[x] =
          ApplyScalar(op, *left.GetRow(row, x), *right.GetRow(row, x));
    }
  }
  return out;
}

Field Select(Arena& arena, const Rect& rect, const Mask& condition,
             const Field& if_true, const Field& if_false) {
  condition.CheckCovers(rect);
  Field out = Field::Allocate(arena, rect);
  out.range = {std::min(if_true.range.low, if_false.range.low),
               std::max(if_true.range.high, if_false.range.high)};
  HWY_DYNAMIC_DISPATCH(SelectLanes)(out, condition, if_true.Crop(rect),
                                    if_false.Crop(rect));
  return out;
}

Field ComputeWindowExtremum(Arena& arena, const Rect& rect, FieldOp op,
                            const Field& a, int64_t radius_x,
                            int64_t radius_y) {
  if (a.range.is_constant() || (radius_x == 0 && radius_y == 0)) return a;
  // Each doubling step allocates an intermediate field. `result` is allocated
  // outside the scope, so that only it outlives the call.
  Field result = Field::Allocate(arena, rect.Translate(-radius_x, -radius_y),
                                 a.uniformity());
  result.range = a.range;
  const Arena::Scope scope(arena);
  const auto reduce = [&](const Rect& part, const Field& b, const Field& c) {
    if (part != result.rect) return Apply(arena, part, op, b, c);
    HWY_DYNAMIC_DISPATCH(ApplyVectorized)(op, result, b.Crop(part),
                                          c.Crop(part));
    return result;
  };
  return ReduceSlidingWindow(rect, a, radius_x, radius_y, reduce);
}

Field ComputeWindowSum(Arena& arena, const Rect& rect, const Field& a,
                       Axis axis, int64_t radius, int32_t scale) {
  const int64_t window_size = (2 * radius) + 1;
  if (a.uniformity().IsUniformAlong(axis)) {
    const Field sum = Apply(arena, rect, FieldOp::kMultiply, a,
                            MakeConstantField(arena, rect, window_size * kOne));
    return Apply(arena, rect, FieldOp::kScale, sum,
                 MakeConstantField(arena, rect, scale));
  }
  const Field input = a.Crop(rect.Expand(Margin::AlongAxis(axis, radius)));
  Field out = Field::Allocate(arena, rect, a.uniformity());
  out.range = ComputeRange(
      FieldOp::kScale, {a.range.low * window_size, a.range.high * window_size},
      {scale, scale});
  if (axis == Axis::kX) {
    HWY_DYNAMIC_DISPATCH(SumAlongX)(out, input, window_size, scale);
  } else {
    HWY_DYNAMIC_DISPATCH(SumAlongY)(out, input, window_size, scale,
                                    arena.Allocate<int32_t>(out.stride));
  }
  return out;
}

Mask CompareLess(Arena& arena, const Rect& rect, const Field& a,
                 const Field& b) {
  if (a.range.high < b.range.low) return Mask::Uniform(rect, true);
  if (a.range.low >= b.range.high) return Mask::Uniform(rect, false);
  WorkMeter::Charge(rect.width * rect.height / 8);
  const MutableMask out = MutableMask::AllocateUninitialized(arena, rect);
  HWY_DYNAMIC_DISPATCH(CompareLanes)(out, a.Crop(rect), b.Crop(rect));
  return DetectUniformFill(out.mask());
}

}  // namespace terrane
#endif  // HWY_ONCE
