#include "server/generator/compiler/formula_operators.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <variant>

#include "common/format.h"

namespace terrane {
namespace {

// Identifies a function of a coordinate, for OpBuilder::MakeAxisField().
enum AxisFunction : uint8_t { kCoordinate, kCoordinateModulo };

FieldId MakeCoordinateField(ProgramBuilder& builder, Axis axis) {
  constexpr int64_t kMaxLength = 32000;
  const int64_t length = axis == Axis::kX ? builder.description().width
                                          : builder.description().height;
  if (length == 0 || length > kMaxLength) {
    const char* name = axis == Axis::kX ? "x" : "y";
    builder.diagnostics().ReportError(Format(
        "{0} does not fit in a field if the world is endless or longer than "
        "{1} tiles along {0}; use ramp({0}, from, to) or {0} % period",
        name, kMaxLength));
    return builder.ops().MakeConstant(kOne);
  }
  const int64_t low = -GraphBuilder::kMaxMargin;
  const int64_t high = length + GraphBuilder::kMaxMargin;
  return builder.ops().MakeAxisField(
      axis, {low * kOne, high * kOne}, {kCoordinate},
      [=](int64_t tile) { return std::clamp(tile, low, high) * kOne; });
}

// Multiplies `field` by a constant. A `factor` below 0.5 keeps all 32 fraction
// bits.
FieldId MultiplyByConstant(ProgramBuilder& builder, const FieldId& field,
                           FixedPoint factor) {
  const bool is_small = std::abs(factor.raw()) <= INT32_MAX;
  OpBuilder& ops = builder.ops();
  return ops.Apply(
      is_small ? FieldOp::kScale : FieldOp::kMultiply, field,
      ops.MakeConstant(is_small ? factor.raw() : factor.ToFieldValue()));
}

FixedPoint FoldConstants(ProgramBuilder& builder, char op, FixedPoint a,
                         FixedPoint b) {
  if (const std::optional<FixedPoint> result = ApplyOperator(op, a, b))
    return *result;
  builder.diagnostics().ReportError(
      b == FixedPoint() ? "division by zero"
                        : "a constant exceeds the limit of 2147483647");
  return {};
}

FormulaValue CompileDivision(ProgramBuilder& builder, char op,
                             const FormulaValue& a, const FormulaValue& b) {
  const auto* axis = std::get_if<Axis>(&a);
  const auto* number = std::get_if<FixedPoint>(&b);
  if (op == '%' && axis != nullptr && number != nullptr &&
      number->is_integer() && number->Floor() > 0) {
    const int64_t period = number->Floor();
    return builder.ops().MakeAxisField(
        *axis, {0, (period - 1) * kOne}, {kCoordinateModulo, period},
        [=](int64_t tile) {
          return (tile - (FloorDiv(tile, period) * period)) * kOne;
        });
  }
  const FieldId left = ToField(builder, a);
  if (op == '/' && number != nullptr) {
    return MultiplyByConstant(
        builder, left,
        FoldConstants(builder, '/', FixedPoint::FromInteger(1), *number));
  }
  const FieldId right = ToField(builder, b);
  if (right.range.low <= 0 && (op == '%' || right.range.high >= 0)) {
    builder.diagnostics().ReportError(
        op == '%' ? "the right operand of % must be greater than zero"
                  : "the divisor could be zero");
    return left;
  }
  return builder.ops().Apply(op == '%' ? FieldOp::kModulo : FieldOp::kDivide,
                             left, right);
}

MaskId CompileLess(ProgramBuilder& builder, const FormulaValue& a,
                   const FormulaValue& b) {
  const auto* left = std::get_if<FixedPoint>(&a);
  const auto* right = std::get_if<FixedPoint>(&b);
  if (left != nullptr && right != nullptr)
    return OpBuilder::FromBool(*left < *right);
  // Comparing a coordinate with a constant gives a half-plane, which needs no
  // field and so works at any distance.
  const auto* axis = std::get_if<Axis>(left != nullptr ? &b : &a);
  if (axis != nullptr && (left != nullptr || right != nullptr)) {
    const int64_t from = left != nullptr
                             ? -kUnbounded
                             : CeilDiv(right->raw(), FixedPoint::kRawOne);
    const int64_t to = left != nullptr ? left->Floor() + 1 : kUnbounded;
    return builder.ops().MakeOutsideMask(
        *axis == Axis::kX ? Rect::FromEdges(from, -kUnbounded, to, kUnbounded)
                          : Rect::FromEdges(-kUnbounded, from, kUnbounded, to));
  }
  const FieldId first = ToField(builder, a);
  return builder.ops().CompareLess(first, ToField(builder, b));
}

}  // namespace

MaskId ToMask(ProgramBuilder& builder, const FormulaValue& value) {
  if (const auto* mask = std::get_if<MaskId>(&value)) return *mask;
  builder.diagnostics().ReportError(
      "expected a condition but found a number; compare it, as in \"height > "
      "0.5\"");
  return OpBuilder::kNever;
}

FieldId ToField(ProgramBuilder& builder, const FormulaValue& value) {
  if (const auto* field = std::get_if<FieldId>(&value)) return *field;
  if (const auto* axis = std::get_if<Axis>(&value))
    return MakeCoordinateField(builder, *axis);
  return builder.ops().MakeConstant(ToConstant(builder, value));
}

FixedPoint ToConstant(ProgramBuilder& builder, const FormulaValue& value) {
  if (const auto* number = std::get_if<FixedPoint>(&value)) return *number;
  builder.diagnostics().ReportError(
      std::holds_alternative<MaskId>(value)
          ? "expected a number but found a condition; use if(condition, 1, 0)"
          : "expected a constant; this formula may use settings and constants "
            "only");
  return {};
}

FormulaValue CompileArithmetic(ProgramBuilder& builder, char op,
                               const FormulaValue& a, const FormulaValue& b) {
  const auto* left = std::get_if<FixedPoint>(&a);
  const auto* right = std::get_if<FixedPoint>(&b);
  if (left != nullptr && right != nullptr)
    return FoldConstants(builder, op, *left, *right);
  if (op == '/' || op == '%') return CompileDivision(builder, op, a, b);
  if (op == '*' && left != nullptr)
    return MultiplyByConstant(builder, ToField(builder, b), *left);
  const FieldId first = ToField(builder, a);
  if (op == '*' && right != nullptr)
    return MultiplyByConstant(builder, first, *right);
  const FieldOp sum = op == '+' ? FieldOp::kAdd : FieldOp::kSubtract;
  return builder.ops().Apply(op == '*' ? FieldOp::kMultiply : sum, first,
                             ToField(builder, b));
}

MaskId CompileComparison(ProgramBuilder& builder, std::string_view op,
                         const FormulaValue& a, const FormulaValue& b) {
  OpBuilder& ops = builder.ops();
  if (op == "<") return CompileLess(builder, a, b);
  if (op == ">") return CompileLess(builder, b, a);
  if (op == "<=") return ops.Not(CompileLess(builder, b, a));
  if (op == ">=") return ops.Not(CompileLess(builder, a, b));
  const bool are_conditions = std::holds_alternative<MaskId>(a);
  const auto exceeds = [&](const FormulaValue& p, const FormulaValue& q) {
    return are_conditions ? ops.AndNot(ToMask(builder, p), ToMask(builder, q))
                          : CompileLess(builder, q, p);
  };
  const MaskId above = exceeds(a, b);
  const MaskId differs = ops.Or(above, exceeds(b, a));
  return op == "!=" ? differs : ops.Not(differs);
}

}  // namespace terrane
