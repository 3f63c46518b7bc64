#include "server/generator/compiler/formula_compiler.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/strings/str_split.h"
#include "common/error_format.h"
#include "common/format.h"
#include "server/generator/compiler/chance_compiler.h"
#include "server/generator/compiler/formula_functions.h"
#include "server/generator/compiler/formula_operators.h"
#include "server/generator/formula/parser.h"

namespace terrane {
namespace {

FormulaValue CompileExpression(ProgramBuilder& builder,
                               const Expression& expression);

FormulaValue CompileOperator(ProgramBuilder& builder,
                             const Expression& expression) {
  const std::string& op = expression.name;
  OpBuilder& ops = builder.ops();
  const FormulaValue left = CompileExpression(builder, expression.operands[0]);
  if (op == "not") return ops.Not(ToMask(builder, left));
  const FormulaValue right = CompileExpression(builder, expression.operands[1]);
  if (op == "and")
    return ops.And(ToMask(builder, left), ToMask(builder, right));
  if (op == "or") return ops.Or(ToMask(builder, left), ToMask(builder, right));
  if (op.find_first_of("<>=") != std::string::npos)
    return CompileComparison(builder, op, left, right);
  return CompileArithmetic(builder, op[0], left, right);
}

// Returns the name of an argument in the function's signature, or its position
// if the function is variadic.
std::string FormatArgumentName(const FormulaFunction& function, size_t index) {
  const std::vector<std::string> names =
      absl::StrSplit(std::string(function.arguments), absl::ByAnyChar(", []."),
                     absl::SkipEmpty());
  return index < names.size() ? Format("`{}`", names[index])
                              : Format("{}", index + 1);
}

void CheckDistance(ProgramBuilder& builder, const FormulaValue& value,
                   int64_t min) {
  const FixedPoint number = ToConstant(builder, value);
  if (number.is_integer() && number.Floor() >= min &&
      number.Floor() <= GraphBuilder::kMaxMargin)
    return;
  builder.diagnostics().ReportError(
      Format("a distance must be an integer from {} to {}, not {}", min,
             GraphBuilder::kMaxMargin, number.ToString()));
}

void CheckArgument(ProgramBuilder& builder, FormulaFunction::ArgumentType type,
                   std::span<const FormulaValue> arguments, size_t index) {
  using enum FormulaFunction::ArgumentType;
  const FormulaValue& value = arguments[index];
  if (type == kLikePrevious) {
    type = std::holds_alternative<MaskId>(arguments[index - 1]) ? kCondition
                                                                : kNumber;
  }
  if (type == kCondition) ToMask(builder, value);
  if (type == kNumber && std::holds_alternative<MaskId>(value))
    ToField(builder, value);
  if (type == kChance) CheckChanceRange(builder, ToField(builder, value));
  if (type == kOffset) CheckDistance(builder, value, -GraphBuilder::kMaxMargin);
  if (type == kRadius) CheckDistance(builder, value, 0);
}

// Each error names the function, and the argument if it concerns one.
FormulaValue CallFunction(ProgramBuilder& builder,
                          const FormulaFunction& function,
                          std::span<const FormulaValue> arguments) {
  Diagnostics& diagnostics = builder.diagnostics();
  const auto& types = function.argument_types;
  for (size_t i = 0; i < arguments.size(); ++i) {
    diagnostics.SetPrefix(Format("{}(): argument {}: ", function.name,
                                 FormatArgumentName(function, i)));
    CheckArgument(builder, types[std::min(i, types.size() - 1)], arguments, i);
  }
  diagnostics.SetPrefix(Format("{}(): ", function.name));
  const FormulaValue result =
      diagnostics.ok() ? function.call(builder, arguments) : FixedPoint();
  diagnostics.SetPrefix("");
  return result;
}

FormulaValue CompileCall(ProgramBuilder& builder, const Expression& call) {
  const auto function = std::ranges::find(GetFormulaFunctions(), call.name,
                                          &FormulaFunction::name);
  if (function == GetFormulaFunctions().end()) {
    builder.diagnostics().ReportError(FormatUnknownName(
        "function", call.name, CollectNames(GetFormulaFunctions())));
    return FixedPoint();
  }
  if (call.operands.size() < function->min_argument_count ||
      call.operands.size() > function->max_argument_count) {
    builder.diagnostics().ReportError(
        Format("wrong number of arguments ({}); expected {}({})",
               call.operands.size(), call.name, function->arguments));
    return FixedPoint();
  }
  std::vector<FormulaValue> arguments = {
      CompileExpression(builder, call.operands[0])};
  // With a constant condition, do not compile the other branch: it may be
  // invalid under the current settings, as `x` is in an endless world.
  if (const auto* condition = std::get_if<MaskId>(arguments.data());
      call.name == "if" && condition != nullptr &&
      (*condition == OpBuilder::kAlways || *condition == OpBuilder::kNever)) {
    return CompileExpression(
        builder, call.operands[*condition == OpBuilder::kAlways ? 1 : 2]);
  }
  for (size_t i = 1; i < call.operands.size(); ++i)
    arguments.push_back(CompileExpression(builder, call.operands[i]));
  return CallFunction(builder, *function, arguments);
}

FormulaValue CompileExpression(ProgramBuilder& builder,
                               const Expression& expression) {
  if (!builder.CountExpression()) return FixedPoint();
  switch (expression.kind) {
    case Expression::Kind::kNumber:
      return expression.number;
    case Expression::Kind::kName:
      return builder.ResolveName(expression.name);
    case Expression::Kind::kOperator:
      return CompileOperator(builder, expression);
    case Expression::Kind::kCall:
      return CompileCall(builder, expression);
  }
  return FixedPoint();
}

}  // namespace

FormulaValue CompileFormula(ProgramBuilder& builder, std::string_view text) {
  if (!builder.diagnostics().ok()) return FixedPoint();
  const absl::StatusOr<Expression> expression = ParseFormula(text);
  if (expression.ok()) return CompileExpression(builder, *expression);
  builder.diagnostics().ReportError(
      Format("{}, in {}", expression.status().message(), Quote(text)));
  return FixedPoint();
}

}  // namespace terrane
