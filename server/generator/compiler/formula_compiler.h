#ifndef TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_COMPILER_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_COMPILER_H_

#include <string_view>

#include "server/generator/compiler/program_builder.h"

namespace terrane {

// Parses `text` and adds its operations to the graph. Errors go to
// builder.diagnostics().
FormulaValue CompileFormula(ProgramBuilder& builder, std::string_view text);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_FORMULA_COMPILER_H_
