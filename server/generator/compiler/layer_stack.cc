#include "server/generator/compiler/layer_stack.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error_format.h"
#include "common/format.h"
#include "common/tile_name.h"

namespace terrane {

void LayerStack::AddLayer(const Layer& layer, const TileKind& base) {
  const size_t index = paint_ops_.size();
  layer_names_.push_back(layer.name);
  paint_ops_.push_back({{OpBuilder::kAlways, {index, base.id, base.solid}}});
  for (const TileKind& tile : layer.tiles)
    tiles_[tile.name].push_back({index, tile.id, tile.solid});
}

std::optional<TileRef> LayerStack::FindTile(std::string_view name) const {
  const TileName parsed = TileName::Parse(name);
  const auto found = tiles_.find(parsed.tile);
  if (found == tiles_.end()) return std::nullopt;
  if (!parsed.layer && found->second.size() > 1) return std::nullopt;
  for (const TileRef& tile : found->second) {
    if (parsed.Matches(layer_names_[tile.layer], found->first)) return tile;
  }
  return std::nullopt;
}

TileRef LayerStack::ResolveTile(std::string_view name) const {
  if (const std::optional<TileRef> tile = FindTile(name)) return *tile;
  if (!diagnostics_.ok()) return {};
  if (const auto found = tiles_.find(name); found != tiles_.end()) {
    diagnostics_.ReportError(Format(
        "tile {} is ambiguous; qualify it with its layer, as in {}",
        Quote(name),
        Quote(QualifyTileName(layer_names_[found->second[0].layer], name))));
    return {};
  }
  std::vector<std::string> names = GetQualifiedTileNames();
  if (!TileName::Parse(name).layer) {
    for (std::string& known : names)
      known = std::string(TileName::Parse(known).tile);
  }
  diagnostics_.ReportError(FormatUnknownName("tile", name, names));
  return {};
}

std::vector<std::string> LayerStack::GetQualifiedTileNames() const {
  std::vector<std::string> names;
  for (const auto& [name, tiles] : tiles_) {
    for (const TileRef& tile : tiles)
      names.push_back(QualifyTileName(layer_names_[tile.layer], name));
  }
  return names;
}

void LayerStack::Paint(const TileRef& tile, MaskId mask) {
  if (mask == OpBuilder::kNever || !diagnostics_.ok()) return;
  if (paint_ops_[tile.layer].size() >= GraphBuilder::kMaxNodes) {
    diagnostics_.ReportError(
        Format("layer {} has more paint operations than the limit of {}",
               Quote(layer_names_[tile.layer]), GraphBuilder::kMaxNodes));
  }
  paint_ops_[tile.layer].push_back({mask, tile});
}

MaskId LayerStack::GetTileMask(const TileRef& tile) {
  return GetMask(tile.layer, tile.id);
}

MaskId LayerStack::GetSolidMask() {
  MaskId solid = OpBuilder::kNever;
  for (size_t layer = 0; layer < paint_ops_.size(); ++layer)
    solid = ops_.Or(solid, GetMask(layer, kAnySolid));
  return solid;
}

MaskId LayerStack::GetMask(size_t layer, int id) {
  CachedMask& cached = cached_masks_[{layer, id}];
  while (cached.applied_op_count < paint_ops_[layer].size()) {
    const PaintOp& op = paint_ops_[layer][cached.applied_op_count++];
    const bool matches =
        id == kAnySolid ? op.tile.solid : std::cmp_equal(op.tile.id, id);
    cached.mask = matches ? ops_.Or(op.mask, cached.mask)
                          : ops_.AndNot(cached.mask, op.mask);
  }
  return cached.mask;
}

}  // namespace terrane
