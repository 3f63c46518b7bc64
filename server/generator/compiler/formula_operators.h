#ifndef TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_OPERATORS_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_OPERATORS_H_

#include <cstdint>
#include <string_view>

#include "server/generator/compiler/program_builder.h"
#include "server/generator/formula/fixed_point.h"

// The operators of the formula language. Each function reports an error for an
// operand of the wrong type.

namespace terrane {

MaskId ToMask(ProgramBuilder& builder, const FormulaValue& value);
FieldId ToField(ProgramBuilder& builder, const FormulaValue& value);
// Requires a constant: a formula of settings and numbers.
FixedPoint ToConstant(ProgramBuilder& builder, const FormulaValue& value);

// `op` is one of + - * / %.
FormulaValue CompileArithmetic(ProgramBuilder& builder, char op,
                               const FormulaValue& a, const FormulaValue& b);
// `op` is one of < <= > >= == !=.
MaskId CompileComparison(ProgramBuilder& builder, std::string_view op,
                         const FormulaValue& a, const FormulaValue& b);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_OPERATORS_H_
