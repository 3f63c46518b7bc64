#ifndef TERRANE_SERVER_GENERATOR_COMPILER_PARAM_READER_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_PARAM_READER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/generator/compiler/config_node.h"
#include "server/generator/compiler/program_builder.h"
#include "server/generator/formula/fixed_point.h"
#include "server/generator/grid/hash.h"

namespace terrane {

struct Param;
using ParamList = std::span<const Param* const>;

// The declaration of one key of a table in a recipe. Parsing, error messages
// and docs/reference.md are all derived from it.
struct Param {
  enum class Type : uint8_t {
    // Formulas of settings and constants.
    kNumber,
    kInteger,
    kBool,
    // Formulas that may vary from tile to tile.
    kField,
    kCondition,
    kFormula,

    kString,
    kName,  // A string that is a valid identifier in formulas.
    kChoice,
    kTile,
    kNames,  // A string or a list of strings.
    kTable,
    kTables,  // A list of tables.
    kMap,     // A table with user-defined keys.
  };

  // Special values of `default_text`.
  static constexpr std::string_view kRequired = "(required)";
  static constexpr std::string_view kOptional = "(optional)";

  std::string_view name;
  Type type;
  std::string_view default_text;  // In recipe syntax.
  std::string_view description;
  // Bounds on a number, or on the size of a list or map.
  double min = 0;
  double max = 0;
  std::span<const std::string_view> choices;
  ParamList fields;  // Of a kTable, or of each table in a kTables or kMap.
};

// Reads one table according to its declared parameters. For an invalid value, a
// getter reports an error with its line and returns a placeholder within the
// parameter's range.
class ParamReader {
 public:
  // Reports unknown and missing keys. `context` names the table in errors.
  ParamReader(ProgramBuilder& builder, const ConfigNode& table,
              std::string context, ParamList declared);

  const ConfigNode& table() const { return *table_; }
  bool Has(const Param& param) const {
    return table_->Find(param.name) != nullptr;
  }

  FormulaValue GetFormula(const Param& param) const;
  FixedPoint GetNumber(const Param& param) const;
  // Returns a number with 16 fraction bits.
  int32_t GetFieldValue(const Param& param) const {
    return static_cast<int32_t>(GetNumber(param).ToFieldValue());
  }
  Probability GetProbability(const Param& param) const;
  int64_t GetInteger(const Param& param) const;
  // Reports an error if the value of `min_param` exceeds that of `max_param`.
  std::pair<int64_t, int64_t> GetIntegerRange(const Param& min_param,
                                              const Param& max_param) const;
  bool GetBool(const Param& param) const;
  FieldId GetField(const Param& param) const;
  MaskId GetCondition(const Param& param) const;
  // For kString, kName and kChoice. Returns "" for an absent optional key.
  std::string GetString(const Param& param) const;
  TileRef GetTile(const Param& param) const;
  std::vector<std::string> GetNames(const Param& param) const;
  // An absent table is treated as empty.
  ParamReader GetTable(const Param& param) const;
  // For a kTables, or a kMap that has `fields`.
  std::vector<ParamReader> GetTables(const Param& param) const;
  // Returns the unvalidated elements of a kTables or kMap.
  std::span<const ConfigNode> GetChildren(const Param& param) const;

  // Attributes subsequent errors to `param`, or to the entire table.
  void SetErrorLocation(const Param& param) const;
  void SetErrorLocation() const;
  void ReportError(const Param& param, std::string_view message) const;

 private:
  std::string FormatContext(const Param& param) const;
  // Returns `value` as text, followed by the formula that produced it, if any.
  std::string FormatValue(const Param& param, FixedPoint value) const;
  // Returns null if `param` is absent. If it has another type, also reports
  // that `expected` was expected.
  const ConfigNode* FindWithType(const Param& param, ConfigNode::Type type,
                                 const char* expected) const;

  ProgramBuilder* builder_;
  const ConfigNode* table_;
  std::string context_;
};

// Reports an error unless `name` is a valid identifier in formulas.
void CheckName(Diagnostics& diagnostics, std::string_view name);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_PARAM_READER_H_
