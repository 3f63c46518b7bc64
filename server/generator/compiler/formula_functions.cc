#include "server/generator/compiler/formula_functions.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <variant>

#include "common/format.h"
#include "server/generator/compiler/chance_compiler.h"
#include "server/generator/compiler/formula_operators.h"

namespace terrane {
namespace {

using Arguments = std::span<const FormulaValue>;

bool IsNumber(const FormulaValue& value) {
  return std::holds_alternative<FixedPoint>(value);
}

// The caller has validated `value` against the function's `argument_types`.
int64_t ToDistance(const FormulaValue& value) {
  return std::get<FixedPoint>(value).Floor();
}

FormulaValue CompileIf(ProgramBuilder& builder, Arguments args) {
  const MaskId condition = ToMask(builder, args[0]);
  OpBuilder& ops = builder.ops();
  if (const auto* if_true = std::get_if<MaskId>(&args[1])) {
    const MaskId first = ops.And(condition, *if_true);
    return ops.Or(first, ops.And(ops.Not(condition), ToMask(builder, args[2])));
  }
  const FieldId if_true = ToField(builder, args[1]);
  return ops.Select(condition, if_true, ToField(builder, args[2]));
}

FormulaValue CompileAt(ProgramBuilder& builder, Arguments args) {
  const int64_t dx = ToDistance(args[1]);
  const int64_t dy = ToDistance(args[2]);
  if (const auto* mask = std::get_if<MaskId>(args.data()))
    return builder.ops().SampleAtOffset(*mask, dx, dy);
  return builder.ops().SampleAtOffset(ToField(builder, args[0]), dx, dy);
}

FormulaValue CompileNear(ProgramBuilder& builder, Arguments args) {
  const MaskId mask = ToMask(builder, args[0]);
  const int64_t radius_x = ToDistance(args[1]);
  return builder.ops().Dilate(mask, radius_x, ToDistance(args.back()));
}

template <FieldOp kOp>
FormulaValue CompileWindow(ProgramBuilder& builder, Arguments args) {
  const FieldId field = ToField(builder, args[0]);
  const int64_t radius_x = ToDistance(args[1]);
  return builder.ops().ComputeWindowExtremum(kOp, field, radius_x,
                                             ToDistance(args.back()));
}

FormulaValue CompileBlur(ProgramBuilder& builder, Arguments args) {
  FormulaValue value = args[0];
  if (std::holds_alternative<MaskId>(value)) {
    const FormulaValue if_arguments[] = {value, FixedPoint::FromInteger(1),
                                         FixedPoint()};
    value = CompileIf(builder, if_arguments);
  }
  const FieldId field = ToField(builder, value);
  OpBuilder& ops = builder.ops();
  const FieldId rows =
      ops.ComputeWindowMean(field, Axis::kX, ToDistance(args[1]));
  return ops.ComputeWindowMean(rows, Axis::kY, ToDistance(args.back()));
}

template <FieldOp kOp>
FormulaValue CompileExtremum(ProgramBuilder& builder, Arguments args) {
  FormulaValue result = args[0];
  for (const FormulaValue& next : args.subspan(1)) {
    if (IsNumber(result) && IsNumber(next)) {
      const auto [smaller, larger] = std::minmax(
          {std::get<FixedPoint>(result), std::get<FixedPoint>(next)});
      result = kOp == FieldOp::kMin ? smaller : larger;
    } else {
      const FieldId accumulated = ToField(builder, result);
      result = builder.ops().Apply(kOp, accumulated, ToField(builder, next));
    }
  }
  return result;
}

FormulaValue CompileClamp(ProgramBuilder& builder, Arguments args) {
  const FormulaValue min_arguments[] = {
      CompileExtremum<FieldOp::kMax>(builder, args.first(2)), args[2]};
  return CompileExtremum<FieldOp::kMin>(builder, min_arguments);
}

FormulaValue CompileDistance(ProgramBuilder& builder, Arguments args) {
  const FormulaValue other = args.size() == 2 ? args[1] : FixedPoint();
  if (IsNumber(args[0]) && IsNumber(other)) {
    const FormulaValue differences[] = {
        CompileArithmetic(builder, '-', args[0], other),
        CompileArithmetic(builder, '-', other, args[0])};
    return CompileExtremum<FieldOp::kMax>(builder, differences);
  }
  const FieldId first = ToField(builder, args[0]);
  return builder.ops().Apply(FieldOp::kDistance, first,
                             ToField(builder, other));
}

FormulaValue CompileFloor(ProgramBuilder& builder, Arguments args) {
  if (const auto* number = std::get_if<FixedPoint>(args.data())) {
    return FixedPoint::FromInteger(static_cast<int32_t>(number->Floor()));
  }
  const FieldId field = ToField(builder, args[0]);
  return builder.ops().Apply(FieldOp::kRoundDown, field,
                             builder.ops().MakeConstant(kOne));
}

FormulaValue CompileMix(ProgramBuilder& builder, Arguments args) {
  const FormulaValue span = CompileArithmetic(builder, '-', args[1], args[0]);
  return CompileArithmetic(
      builder, '+', CompileArithmetic(builder, '*', args[2], span), args[0]);
}

FormulaValue CompileRamp(ProgramBuilder& builder, Arguments args) {
  if (const auto* axis = std::get_if<Axis>(args.data());
      axis != nullptr && IsNumber(args[1]) && IsNumber(args[2])) {
    const int64_t from = std::get<FixedPoint>(args[1]).ToFieldValue();
    const int64_t to = std::get<FixedPoint>(args[2]).ToFieldValue();
    if (from == to) {
      builder.diagnostics().ReportError(
          Format("`from` and `to` must differ; both are {}",
                 std::get<FixedPoint>(args[1]).ToString()));
      return FixedPoint();
    }
    constexpr int64_t kRampKey = -1;
    return builder.ops().MakeAxisField(
        *axis, {0, kOne}, {kRampKey, from, to}, [=](int64_t tile) {
          const int64_t clamped =
              std::clamp(tile * kOne, std::min(from, to), std::max(from, to));
          // Unsigned, because a ramp over all of int32 needs all 64 bits.
          return static_cast<int64_t>(
              static_cast<uint64_t>(std::abs(clamped - from)) * kOne /
              static_cast<uint64_t>(std::abs(to - from)));
        });
  }
  const FormulaValue span = CompileArithmetic(builder, '-', args[2], args[1]);
  const FormulaValue clamp_arguments[] = {
      CompileArithmetic(builder, '/',
                        CompileArithmetic(builder, '-', args[0], args[1]),
                        span),
      FixedPoint(), FixedPoint::FromInteger(1)};
  return CompileClamp(builder, clamp_arguments);
}

FormulaValue CompileChance(ProgramBuilder& builder, Arguments args) {
  const FieldId chance = ToField(builder, args[0]);
  return CompileRandomMask(builder, builder.NextSalt(), chance);
}

using enum FormulaFunction::ArgumentType;

constexpr FormulaFunction kFunctions[] = {
    {"if",
     "condition, a, b",
     3,
     3,
     {kCondition, kAny, kLikePrevious},
     "`a` where `condition` is true, otherwise `b`. Both are numbers or both "
     "are conditions. If `condition` depends only on settings, the other "
     "branch is not compiled.",
     CompileIf},
    {"at",
     "value, dx, dy",
     3,
     3,
     {kAny, kOffset, kOffset},
     "The number or condition at (x + `dx`, y + `dy`).",
     CompileAt},
    {"near",
     "condition, r[, r_down]",
     2,
     3,
     {kCondition, kRadius, kRadius},
     "Whether `condition` is true anywhere within `r` columns and `r_down` "
     "rows (default `r`).",
     CompileNear},
    {"highest",
     "number, r[, r_down]",
     2,
     3,
     {kNumber, kRadius, kRadius},
     "The maximum over the same window.",
     CompileWindow<FieldOp::kMax>},
    {"lowest",
     "number, r[, r_down]",
     2,
     3,
     {kNumber, kRadius, kRadius},
     "The minimum over the same window.",
     CompileWindow<FieldOp::kMin>},
    {"blur",
     "value, r[, r_down]",
     2,
     3,
     {kAny, kRadius, kRadius},
     "The mean over the same window. For a condition, the fraction of tiles "
     "where it is true, which gives a soft edge.",
     CompileBlur},
    {"ramp",
     "value, from, to",
     3,
     3,
     {kNumber, kNumber, kNumber},
     "Linear from 0 at `from` to 1 at `to`, and clamped beyond them. Also "
     "accepts `x` or `y` on an endless axis.",
     CompileRamp},
    {"chance",
     "p",
     1,
     1,
     {kChance, kChance, kChance},
     "True on each tile with probability `p`, from 0 to 1. Each use is "
     "independent.",
     CompileChance},
    {"min",
     "a, b, ...",
     2,
     16,
     {kNumber, kNumber, kNumber},
     "The minimum.",
     CompileExtremum<FieldOp::kMin>},
    {"max",
     "a, b, ...",
     2,
     16,
     {kNumber, kNumber, kNumber},
     "The maximum.",
     CompileExtremum<FieldOp::kMax>},
    {"clamp",
     "value, low, high",
     3,
     3,
     {kNumber, kNumber, kNumber},
     "`value`, limited to the range from `low` to `high`.",
     CompileClamp},
    {"mix",
     "a, b, t",
     3,
     3,
     {kNumber, kNumber, kNumber},
     "Linear interpolation: `a` where `t` is 0, and `b` where `t` is 1.",
     CompileMix},
    {"abs",
     "value",
     1,
     1,
     {kNumber, kNumber, kNumber},
     "The absolute value.",
     CompileDistance},
    {"distance",
     "a, b",
     2,
     2,
     {kNumber, kNumber, kNumber},
     "`abs(a - b)` as a single operation.",
     CompileDistance},
    {"floor",
     "value",
     1,
     1,
     {kNumber, kNumber, kNumber},
     "The largest integer not greater than `value`.",
     CompileFloor},
};

}  // namespace

std::span<const FormulaFunction> GetFormulaFunctions() { return kFunctions; }

}  // namespace terrane
