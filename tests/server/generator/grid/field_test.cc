#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>

#include "server/generator/grid/field_ops.h"
#include "server/generator/grid/hash.h"
#include "tests/support/reference_grid.h"
#include "tests/support/simd_targets.h"

namespace terrane {
namespace {

constexpr Rect kRect = {-40, 3, 83, 9};

Field MakeRandomField(Arena& arena, HashRng& rng, Range range,
                      Uniformity uniformity) {
  Field field =
      Field::Allocate(arena, kRect.Expand(rng.NextInRange(0, 5)), uniformity);
  field.range = range;
  for (int64_t row = 0; row < field.stored_rows(); ++row) {
    for (int64_t x = 0; x < field.stored_columns(); ++x) {
      field.GetRow(row)[x] = uniformity.equal_columns && x > 0
                                 ? field.GetRow(row)[0]
                                 : rng.NextInRange(range.low, range.high);
    }
  }
  return field;
}

// Calls `check` with two random fields for each combination of their
// uniformities.
void ForEachRandomFieldPair(
    Range second_range,
    const std::function<void(Arena&, const Field&, const Field&)>& check) {
  ForEachSimdTarget([&] {
    HashRng rng(5);
    for (int shapes = 0; shapes < 16; ++shapes) {
      Arena arena;
      const Field a = MakeRandomField(arena, rng, {-100 * kOne, 100 * kOne},
                                      {(shapes & 1) != 0, (shapes & 2) != 0});
      const Field b = MakeRandomField(arena, rng, second_range,
                                      {(shapes & 4) != 0, (shapes & 8) != 0});
      check(arena, a, b);
    }
  });
}

void ExpectOp(FieldOp op, Range second_range,
              double (*reference)(double, double)) {
  ForEachRandomFieldPair(
      second_range, [&](Arena& arena, const Field& a, const Field& b) {
        const Field result = Apply(arena, kRect, op, a, b);
        ForEachTile(kRect, [&](Point p) {
          ASSERT_EQ(result.At(p), reference(a.At(p), b.At(p)))
              << static_cast<int>(op);
          ASSERT_EQ(std::clamp<int64_t>(result.At(p), result.range.low,
                                        result.range.high),
                    result.At(p));
        });
      });
}

TEST(Fields, ArithmeticMatchesDoubles) {
  constexpr Range kSigned = {-200 * kOne, 200 * kOne};
  ExpectOp(FieldOp::kAdd, kSigned, [](double a, double b) { return a + b; });
  ExpectOp(FieldOp::kSubtract, kSigned,
           [](double a, double b) { return a - b; });
  ExpectOp(FieldOp::kMultiply, kSigned,
           [](double a, double b) { return std::floor((a * b / kOne) + 0.5); });
  ExpectOp(FieldOp::kScale, kSigned, [](double a, double b) {
    return std::floor((a * b / kOne / kOne) + 0.5);
  });
  ExpectOp(FieldOp::kDivide, {-9 * kOne, -kOne},
           [](double a, double b) { return std::floor(a * kOne / b); });
  ExpectOp(FieldOp::kModulo, {1, 9 * kOne},
           [](double a, double b) { return a - (b * std::floor(a / b)); });
  ExpectOp(FieldOp::kMin, kSigned,
           [](double a, double b) { return std::min(a, b); });
  ExpectOp(FieldOp::kMax, kSigned,
           [](double a, double b) { return std::max(a, b); });
  ExpectOp(FieldOp::kDistance, kSigned,
           [](double a, double b) { return std::abs(a - b); });
  ExpectOp(FieldOp::kRoundDown, {kOne, kOne},
           [](double a, double b) { return b * std::floor(a / b); });
}

TEST(Fields, CompareAndSelect) {
  ForEachRandomFieldPair(
      {-50 * kOne, 50 * kOne},
      [](Arena& arena, const Field& a, const Field& b) {
        const Mask less = CompareLess(arena, kRect, a, b);
        const Field minimum = Select(arena, kRect, less, a, b);
        ForEachTile(kRect, [&](Point p) {
          ASSERT_EQ(less.At(p), a.At(p) < b.At(p));
          ASSERT_EQ(minimum.At(p), std::min(a.At(p), b.At(p)));
        });
      });
}

TEST(Fields, WindowSumsMatchDirectSummation) {
  ForEachRandomFieldPair(
      {-kOne, kOne}, [](Arena& arena, const Field& a, const Field&) {
        for (const Axis axis : {Axis::kX, Axis::kY}) {
          const Point step = axis == Axis::kX ? Point{1, 0} : Point{0, 1};
          for (const int64_t radius : {0, 1, 4, axis == Axis::kX ? 24 : 3}) {
            const Rect rect = kRect.Expand(Margin::AlongAxis(axis, -radius));
            const Field sums =
                ComputeWindowSum(arena, rect, a, axis, radius, 1 << 30);
            ForEachTile(rect, [&](Point p) {
              int32_t sum = 0;
              for (int64_t i = -radius; i <= radius; ++i)
                sum += a.At({p.x + (i * step.x), p.y + (i * step.y)});
              ASSERT_EQ(sums.At(p), std::floor((sum / 4.0) + 0.5));
            });
          }
        }
      });
}

TEST(Rects, TileMinusOneIsInChunkMinusOne) {
  EXPECT_EQ(FloorDiv(-1, 64), -1);
  EXPECT_EQ(FloorDiv(-64, 64), -1);
  EXPECT_EQ(FloorDiv(-65, 64), -2);
  EXPECT_EQ(FloorDiv(63, 64), 0);
}

}  // namespace
}  // namespace terrane
