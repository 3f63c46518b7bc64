#include "server/recipes/recipe.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "common/error_format.h"
#include "common/file_io.h"
#include "common/status_macros.h"
#include "server/generator/compiler/param_reader.h"
#include "server/generator/compiler/program_builder.h"
#include "server/generator/grid/hash.h"
#include "server/generator/stages/stage_registry.h"
#include "server/recipes/declarations.h"
#include "server/recipes/digest_builder.h"
#include "server/recipes/fingerprint.h"
#include "server/recipes/promises.h"
#include "server/recipes/schema.h"
#include "server/recipes/toml_reader.h"

namespace terrane {
namespace {

// Returns the element of `kinds` that the `kind` key of `table` names. Reports
// an error and returns null if there is none.
template <typename Kind>
const Kind* FindKind(std::span<const Kind> kinds, const ConfigNode& table,
                     const std::string& context, Diagnostics& diagnostics) {
  const ConfigNode* kind_node = table.Find("kind");
  const std::string name = kind_node != nullptr ? kind_node->text : "";
  std::vector<std::string> names;
  for (const Kind& kind : kinds) {
    if (kind.name == name) return &kind;
    names.emplace_back(kind.name);
  }
  diagnostics.SetLocation((kind_node != nullptr ? *kind_node : table).line,
                          context);
  diagnostics.ReportError(
      kind_node != nullptr ? FormatUnknownName("kind", name, names)
                           : "\"kind\" is missing" + SuggestName(name, names));
  return nullptr;
}

std::vector<const Param*> ConcatenateParams(ParamList common,
                                            ParamList specific) {
  std::vector<const Param*> declared(common.begin(), common.end());
  declared.insert(declared.end(), specific.begin(), specific.end());
  return declared;
}

void CompileStage(const ConfigNode& stage, ProgramBuilder& builder) {
  const ConfigNode* name = stage.Find(schema::kStageName.name);
  const std::string context =
      name != nullptr ? "stage " + Quote(name->text) : "stage";
  const StageKind* kind =
      FindKind(GetStageKinds(), stage, context, builder.diagnostics());
  if (kind == nullptr) return;
  const ParamReader params(
      builder, stage, context,
      ConcatenateParams(schema::kStageParams, kind->params));
  builder.BeginStage(params.GetString(schema::kStageName));
  if (builder.diagnostics().ok()) kind->build(params, builder);
}

void CompilePromise(const ConfigNode& promise, ProgramBuilder& builder) {
  const PromiseKind* kind =
      FindKind(GetPromiseKinds(), promise, "promise", builder.diagnostics());
  if (kind == nullptr) return;
  const ParamReader params(
      builder, promise, "promise " + Quote(kind->name),
      ConcatenateParams(schema::kPromiseParams, kind->params));
  if (builder.diagnostics().ok()) ReadPromise(*kind, params, builder);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Recipe>> Recipe::Parse(
    std::string_view name, std::string_view text, std::string_view file) {
  Recipe recipe;
  recipe.name_ = name;
  recipe.file_ = file;
  ProgramBuilder builder(recipe.file_);
  recipe.root_ =
      std::make_shared<const ConfigNode>(ReadToml(text, builder.diagnostics()));
  const ParamReader params(builder, *recipe.root_, "", schema::kRecipeParams);
  recipe.about_ = params.GetString(schema::kAbout);
  recipe.settings_ = ReadSettings(params, builder);
  TERRANE_RETURN_IF_ERROR(builder.diagnostics().status());
  recipe.text_ = text;
  recipe.fingerprint_ = ComputeFingerprint(*recipe.root_, 0);
  recipe.digest_ = ComputeDigest(*recipe.root_);
  TERRANE_ASSIGN_OR_RETURN(recipe.defaults_,
                           ResolveSettings(recipe.settings_, {}));
  TERRANE_ASSIGN_OR_RETURN(recipe.default_program_,
                           recipe.Compile(recipe.defaults_));
  return std::make_shared<const Recipe>(std::move(recipe));
}

absl::StatusOr<std::shared_ptr<const Recipe>> Recipe::Load(
    const std::filesystem::path& file) {
  TERRANE_ASSIGN_OR_RETURN(const std::string text,
                           ReadFile(file, kMaxRecipeBytes));
  return Parse(GetNameForFile(file), text, file.string());
}

std::string Recipe::GetNameForFile(const std::filesystem::path& file) {
  std::string name = absl::AsciiStrToLower(file.stem().string());
  std::ranges::replace_if(
      name,
      [](char c) {
        return absl::ascii_isascii(c) && !absl::ascii_isalnum(c) && c != '-';
      },
      '_');
  return name;
}

absl::StatusOr<World> Recipe::MakeWorld(
    uint64_t seed, const Settings& settings,
    std::shared_ptr<PlanCache> plans) const {
  std::shared_ptr<const Program> program = default_program_;
  if (!settings.empty()) {
    TERRANE_ASSIGN_OR_RETURN(const std::vector<FixedPoint> values,
                             ResolveSettings(settings_, settings));
    if (values != defaults_) {
      TERRANE_ASSIGN_OR_RETURN(program, Compile(values));
    }
  }
  return World(std::move(program), seed, std::move(plans));
}

absl::StatusOr<std::shared_ptr<const Program>> Recipe::Compile(
    const std::vector<FixedPoint>& values) const {
  ProgramBuilder builder(file_);
  const ParamReader params(builder, *root_, "", schema::kRecipeParams);
  uint64_t fingerprint = fingerprint_;
  for (size_t i = 0; i < settings_.size(); ++i) {
    const Setting& setting = settings_[i];
    builder.diagnostics().SetLocation(
        root_->Find(schema::kSettings.name)->Find(setting.name)->line,
        "settings");
    const bool is_bool = setting.type == Setting::Type::kBool;
    builder.DefineSetting(
        setting.name,
        is_bool ? FormulaValue(OpBuilder::FromBool(values[i] != FixedPoint()))
                : FormulaValue(values[i]));
    // Summing makes the result independent of the order of the settings in the
    // file.
    fingerprint += Hash(HashText(fingerprint_, setting.name), values[i].raw());
  }
  ReadLayers(params, builder);
  ReadObjectKinds(params, builder);
  ReadWorld(params, builder);
  for (const ConfigNode& stage : params.GetChildren(schema::kStages)) {
    if (builder.diagnostics().ok()) CompileStage(stage, builder);
  }
  for (const ConfigNode& promise : params.GetChildren(schema::kPromises)) {
    if (builder.diagnostics().ok()) CompilePromise(promise, builder);
  }
  DigestBuilder digest;
  digest.AddDigest(digest_);
  for (const size_t index : GetIndicesSortedByName(settings_))
    digest.AddInteger(values[index].raw());
  return builder.Finish(fingerprint, digest.Finish());
}

}  // namespace terrane
