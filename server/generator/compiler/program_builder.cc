#include "server/generator/compiler/program_builder.h"

#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "common/error_format.h"
#include "common/format.h"
#include "common/tile_name.h"
#include "server/generator/grid/hash.h"

namespace terrane {
namespace {

constexpr std::string_view kSolidName = "solid";
constexpr std::string_view kOccupiedName = "occupied";

}  // namespace

ProgramBuilder::ProgramBuilder(std::string file)
    : diagnostics_(std::move(file)),
      program_(std::make_shared<Program>()),
      graph_(program_->graph, diagnostics_),
      ops_(graph_, diagnostics_),
      layers_(ops_, diagnostics_),
      symbols_({{"x", Axis::kX},
                {"y", Axis::kY},
                {"true", OpBuilder::kAlways},
                {"false", OpBuilder::kNever}}) {}

Rect ProgramBuilder::GetExtent() const {
  const WorldDescription& world = program_->description;
  return Rect::FromEdges(world.bounds.x == 0 ? 0 : -kUnbounded,
                         world.height > 0 ? 0 : -kUnbounded,
                         world.width > 0 ? world.width : kUnbounded,
                         world.height > 0 ? world.height : kUnbounded);
}

MaskId ProgramBuilder::GetOutsideMask() {
  return description().bounds == kAllTiles ? OpBuilder::kNever
                                           : ops_.MakeOutsideMask(GetExtent());
}

std::string ProgramBuilder::GetQualifiedName(const TileRef& tile) const {
  if (!diagnostics_.ok()) return "";
  const Layer& layer = program_->description.layers[tile.layer];
  return QualifyTileName(
      layer.name,
      std::ranges::lower_bound(layer.tiles, tile.id, {}, &TileKind::id)->name);
}

void ProgramBuilder::CheckNameUnused(const std::string& name) {
  if (name == kSolidName || name == kOccupiedName || symbols_.contains(name)) {
    diagnostics_.ReportError(
        Format("the name {} is already used by a setting, a stage or the "
               "formula language",
               Quote(name)));
  }
}

void ProgramBuilder::DefineSetting(const std::string& name,
                                   const FormulaValue& value) {
  CheckNameUnused(name);
  symbols_.emplace(name, value);
}

FormulaValue ProgramBuilder::ResolveName(std::string_view name) {
  if (const auto found = symbols_.find(name); found != symbols_.end())
    return found->second;
  if (name == kSolidName) return GetSolidMask();
  if (name == kOccupiedName) return occupied_;
  if (TileName::Parse(name).layer) {
    if (const std::optional<TileRef> tile = layers_.FindTile(name))
      return layers_.GetTileMask(*tile);
  }
  if (diagnostics_.ok()) {
    auto known_names =
        std::views::keys(symbols_) | std::ranges::to<std::vector>();
    known_names.emplace_back(kSolidName);
    known_names.emplace_back(kOccupiedName);
    std::string hint;
    for (std::string& tile : layers_.GetQualifiedTileNames()) {
      if (TileName::Parse(tile).tile == name)
        hint = SuggestName(name, {&tile, 1});
      known_names.push_back(std::move(tile));
    }
    diagnostics_.ReportError(Format(
        "no setting, earlier stage or layer.tile is named {}{}", Quote(name),
        hint.empty() ? SuggestName(name, known_names) : hint));
  }
  return FixedPoint();
}

void ProgramBuilder::BeginStage(const std::string& name) {
  CheckNameUnused(name);
  program_->graph.BeginStage(name);
  stage_name_ = name;
  stage_object_kinds_.clear();
  salt_count_ = 0;
}

uint64_t ProgramBuilder::NextSalt() {
  return Hash(XXH3_64bits(stage_name_.data(), stage_name_.size()),
              salt_count_++);
}

void ProgramBuilder::DefineOutput(const FormulaValue& value,
                                  std::string_view suffix) {
  const std::string name =
      suffix.empty() ? stage_name_ : stage_name_ + "." + std::string(suffix);
  CheckNameUnused(name);
  symbols_.emplace(name, value);
  if (const auto* mask = std::get_if<MaskId>(&value))
    program_->outputs[name] = *mask;
  if (const auto* field = std::get_if<FieldId>(&value))
    program_->outputs[name] = *field;
  if (program_->outputs.contains(name)) description().stages.push_back(name);
}

void ProgramBuilder::DefineSites(std::shared_ptr<const SiteSet> sites) {
  sites_[stage_name_] = std::move(sites);
}

std::shared_ptr<const SiteSet> ProgramBuilder::FindSites(
    std::string_view name) {
  if (const auto found = sites_.find(name); found != sites_.end())
    return found->second;
  diagnostics_.ReportError(FormatUnknownName(
      "sites stage", name,
      std::views::keys(sites_) | std::ranges::to<std::vector>()));
  return nullptr;
}

int ProgramBuilder::RegisterObjectKind(const std::string& name) {
  constexpr size_t kMaxKinds = 1024;
  std::vector<ObjectKind>& kinds = description().object_kinds;
  const auto index =
      std::ranges::find(kinds, name, &ObjectKind::name) - kinds.begin();
  if (std::cmp_equal(index, kinds.size())) {
    if (kinds.size() == kMaxKinds) {
      diagnostics_.ReportError(Format(
          "the recipe has more object kinds than the limit of {}", kMaxKinds));
      return 0;
    }
    kinds.push_back(
        {name, "#ffffff", absl::AsciiStrToUpper(name.substr(0, 1))});
  }
  return stage_object_kinds_.emplace_back(index);
}

void ProgramBuilder::SetSpawnFinder(
    std::function<absl::StatusOr<Point>(Evaluation&)> find_spawn) {
  if (program_->find_spawn)
    diagnostics_.ReportError("an earlier stage already sets the spawn");
  program_->find_spawn = std::move(find_spawn);
  program_->spawn_stage = static_cast<int>(program_->graph.stage_count()) - 1;
}

bool ProgramBuilder::CountExpression() {
  constexpr int kMaxExpressions = 20000;
  if (++expression_count_ > kMaxExpressions) {
    diagnostics_.ReportError(Format(
        "the recipe's formulas have more subexpressions than the limit of {}",
        kMaxExpressions));
  }
  return diagnostics_.ok();
}

absl::StatusOr<std::shared_ptr<const Program>> ProgramBuilder::Finish(
    uint64_t fingerprint, const Digest& digest) {
  if (!diagnostics_.ok()) return diagnostics_.status();
  // The remaining errors concern the entire recipe.
  diagnostics_.SetLocation(1, "");
  for (size_t layer = 0; edge_ && layer < layers_.paint_ops().size(); ++layer) {
    const TileRef tile =
        layer == edge_->layer ? *edge_ : layers_.paint_ops()[layer][0].tile;
    layers_.Paint(tile, GetOutsideMask());
  }
  program_->paint_ops = layers_.paint_ops();
  std::vector<Input> roots;
  for (const ObjectSource& source : program_->objects)
    roots.emplace_back(source.features);
  for (const std::vector<PaintOp>& paint_ops : program_->paint_ops) {
    for (const PaintOp& paint_op : paint_ops) roots.emplace_back(paint_op.mask);
  }
  program_->margins = program_->graph.ComputeRequiredMargins(roots);
  diagnostics_.ReportIfError(
      program_->graph.CheckMemoryLimit(program_->margins));
  program_->fingerprint = fingerprint;
  program_->digest = digest;
  if (!diagnostics_.ok()) return diagnostics_.status();
  return program_;
}

}  // namespace terrane
