#include "server/generator/compiler/param_reader.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/error_format.h"
#include "common/format.h"
#include "server/generator/compiler/chance_compiler.h"
#include "server/generator/compiler/formula_compiler.h"
#include "server/generator/compiler/formula_operators.h"
#include "server/generator/formula/parser.h"

namespace terrane {

void CheckName(Diagnostics& diagnostics, std::string_view name) {
  if (IsName(name)) return;
  diagnostics.ReportError(Format(
      "{} is not a valid name: use up to 64 characters from a-z, A-Z, 0-9 and "
      "_, do not start with a digit, and avoid the keywords and, or, not",
      Quote(name)));
}

ParamReader::ParamReader(ProgramBuilder& builder, const ConfigNode& table,
                         std::string context, ParamList declared)
    : builder_(&builder), table_(&table), context_(std::move(context)) {
  Diagnostics& diagnostics = builder.diagnostics();
  SetErrorLocation();
  if (table.type != ConfigNode::Type::kTable)
    diagnostics.ReportError("expected a table, as in { key = value }");
  for (const ConfigNode& entry : table.children) {
    if (!diagnostics.ok()) return;
    if (std::ranges::contains(declared, entry.key, &Param::name)) continue;

    diagnostics.SetLocation(entry.line, context_);
    diagnostics.ReportError(
        FormatUnknownName("key", entry.key,
                          declared | std::views::transform(&Param::name) |
                              std::ranges::to<std::vector<std::string>>()));
  }
  for (const Param* param : declared) {
    if (param->default_text == Param::kRequired && !Has(*param)) {
      diagnostics.ReportError(
          Format("{} is missing. {}", Quote(param->name), param->description));
    }
  }
}

std::string ParamReader::FormatContext(const Param& param) const {
  return Format("{}{}{}", context_, context_.empty() ? "" : ": ", param.name);
}

void ParamReader::SetErrorLocation(const Param& param) const {
  const ConfigNode* entry = table_->Find(param.name);
  builder_->diagnostics().SetLocation((entry != nullptr ? entry : table_)->line,
                                      FormatContext(param));
}

void ParamReader::SetErrorLocation() const {
  builder_->diagnostics().SetLocation(table_->line, context_);
}

void ParamReader::ReportError(const Param& param,
                              std::string_view message) const {
  SetErrorLocation(param);
  builder_->diagnostics().ReportError(message);
}

std::string ParamReader::FormatValue(const Param& param,
                                     FixedPoint value) const {
  const ConfigNode* entry = table_->Find(param.name);
  if (entry == nullptr || entry->type != ConfigNode::Type::kString)
    return value.ToString();
  return Format("{} ({})", value.ToString(), Quote(entry->text));
}

FormulaValue ParamReader::GetFormula(const Param& param) const {
  SetErrorLocation(param);
  const ConfigNode* entry = table_->Find(param.name);
  if (entry == nullptr) return CompileFormula(*builder_, param.default_text);
  if (entry->type == ConfigNode::Type::kString)
    return CompileFormula(*builder_, entry->text);
  if (entry->type == ConfigNode::Type::kBool)
    return OpBuilder::FromBool(entry->number != 0);
  const std::optional<FixedPoint> number =
      FixedPoint::FromDouble(entry->number);
  if (entry->type != ConfigNode::Type::kNumber) {
    ReportError(param, "expected a number, true, false or a formula in quotes");
  } else if (!number) {
    ReportError(
        param,
        Format("must be a number between -2147483648 and 2147483648, not {}",
               entry->number));
  }
  return number.value_or(FixedPoint());
}

FixedPoint ParamReader::GetNumber(const Param& param) const {
  const FixedPoint value = ToConstant(*builder_, GetFormula(param));
  const FixedPoint min = *FixedPoint::FromDouble(param.min);
  const FixedPoint max = *FixedPoint::FromDouble(param.max);
  const bool integer = param.type == Param::Type::kInteger;
  if (value >= min && value <= max && (!integer || value.is_integer()))
    return value;
  ReportError(param, Format("must be {}from {} to {}, not {}",
                            integer ? "an integer " : "", min.ToString(),
                            max.ToString(), FormatValue(param, value)));
  return min;
}

Probability ParamReader::GetProbability(const Param& param) const {
  return ToProbability(*builder_, GetNumber(param));
}

int64_t ParamReader::GetInteger(const Param& param) const {
  return GetNumber(param).Floor();
}

std::pair<int64_t, int64_t> ParamReader::GetIntegerRange(
    const Param& min_param, const Param& max_param) const {
  const FixedPoint low = GetNumber(min_param);
  const FixedPoint high = GetNumber(max_param);
  if (low > high) {
    ReportError(min_param, Format("{} is greater than {}, which is {}",
                                  FormatValue(min_param, low), max_param.name,
                                  FormatValue(max_param, high)));
  }
  return {low.Floor(), std::max(low, high).Floor()};
}

bool ParamReader::GetBool(const Param& param) const {
  if (!Has(param)) return param.default_text == "true";
  const FormulaValue value = GetFormula(param);
  const auto* mask = std::get_if<MaskId>(&value);
  if (mask == nullptr ||
      (*mask != OpBuilder::kAlways && *mask != OpBuilder::kNever)) {
    ReportError(param, "expected true, false or a condition on settings only");
    return false;
  }
  return *mask == OpBuilder::kAlways;
}

FieldId ParamReader::GetField(const Param& param) const {
  return ToField(*builder_, GetFormula(param));
}

MaskId ParamReader::GetCondition(const Param& param) const {
  return ToMask(*builder_, GetFormula(param));
}

const ConfigNode* ParamReader::FindWithType(const Param& param,
                                            ConfigNode::Type type,
                                            const char* expected) const {
  SetErrorLocation(param);
  const ConfigNode* entry = table_->Find(param.name);
  if (entry == nullptr || entry->type == type) return entry;
  ReportError(param, Format("expected {}", expected));
  return nullptr;
}

std::string ParamReader::GetString(const Param& param) const {
  const ConfigNode* entry =
      FindWithType(param, ConfigNode::Type::kString, "a quoted string");
  if (entry == nullptr) {
    return param.default_text == Param::kOptional
               ? ""
               : std::string(param.default_text);
  }
  if (param.type == Param::Type::kName)
    CheckName(builder_->diagnostics(), entry->text);
  if (param.type == Param::Type::kChoice &&
      !std::ranges::contains(param.choices, entry->text)) {
    ReportError(param,
                FormatUnknownName(
                    "value", entry->text,
                    std::ranges::to<std::vector<std::string>>(param.choices)));
  }
  return entry->text;
}

TileRef ParamReader::GetTile(const Param& param) const {
  return builder_->layers().ResolveTile(GetString(param));
}

std::vector<std::string> ParamReader::GetNames(const Param& param) const {
  const ConfigNode* entry = table_->Find(param.name);
  if (entry == nullptr) return {};
  if (entry->type != ConfigNode::Type::kList) return {GetString(param)};
  std::vector<std::string> names;
  for (const ConfigNode& name : entry->children) {
    if (name.type != ConfigNode::Type::kString)
      ReportError(param, "expected a list of quoted names");
    names.push_back(name.text);
  }
  SetErrorLocation(param);
  return names;
}

std::span<const ConfigNode> ParamReader::GetChildren(const Param& param) const {
  const ConfigNode* entry =
      param.type == Param::Type::kMap
          ? FindWithType(param, ConfigNode::Type::kTable, "a table")
          : FindWithType(
                param, ConfigNode::Type::kList,
                "a list of tables; use double brackets, as in [[header]]");
  if (entry == nullptr) return {};
  const absl::Status count_status = CheckRange(
      "the number of entries", std::ssize(entry->children),
      static_cast<int64_t>(param.min), static_cast<int64_t>(param.max));
  if (count_status.ok()) return entry->children;
  builder_->diagnostics().ReportIfError(count_status);
  return {};
}

ParamReader ParamReader::GetTable(const Param& param) const {
  static const ConfigNode* const kEmpty = new ConfigNode{.line = 1};
  const ConfigNode* entry = table_->Find(param.name);
  return {*builder_, entry != nullptr ? *entry : *kEmpty, FormatContext(param),
          param.fields};
}

std::vector<ParamReader> ParamReader::GetTables(const Param& param) const {
  std::vector<ParamReader> tables;
  for (const ConfigNode& entry : GetChildren(param)) {
    if (param.type == Param::Type::kMap) {
      tables.emplace_back(
          *builder_, entry,
          Format("{} {}", FormatContext(param), Quote(entry.key)),
          param.fields);
    } else {
      tables.emplace_back(
          *builder_, entry,
          Format("{} {}", FormatContext(param), tables.size() + 1),
          param.fields);
    }
  }
  return tables;
}

}  // namespace terrane
