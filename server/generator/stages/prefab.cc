#include "server/generator/stages/prefab.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "common/error_format.h"
#include "common/format.h"
#include "common/utf8.h"
#include "server/generator/grid/connected_components.h"
#include "server/generator/grid/mask.h"

namespace terrane {
namespace {

struct CellContent {
  std::optional<TileRef> tile;
  std::optional<int> object;
};

CellContent ReadCellContent(const ParamReader& params,
                            ProgramBuilder& builder) {
  CellContent content;
  if (params.Has(kPrefabTile)) content.tile = params.GetTile(kPrefabTile);
  if (params.Has(kPrefabObject))
    content.object =
        builder.RegisterObjectKind(params.GetString(kPrefabObject));
  if (!content.tile && !content.object && !params.Has(kPrefabStamp)) {
    params.SetErrorLocation();
    builder.diagnostics().ReportError("places nothing; set `tile` or `object`");
  }
  return content;
}

using Characters = std::vector<std::pair<Point, std::string>>;

// Returns the non-whitespace UTF-8 characters of `text` with their positions.
Characters SplitCharacters(const std::string& text) {
  Characters characters;
  Point next;
  for (const char byte : text) {
    if (IsUtf8Continuation(byte) && !characters.empty()) {
      characters.back().second += byte;
    } else if (byte == '\n') {
      next = {0, next.y + 1};
    } else {
      if (!absl::ascii_isspace(byte))
        characters.emplace_back(next, std::string(1, byte));
      ++next.x;
    }
  }
  return characters;
}

void AddCell(const CellContent& content, Point position, TileTable& tile_table,
             Prefab& prefab) {
  prefab.cells.push_back({position, 0});
  if (content.object)
    prefab.objects.push_back(
        {.kind = *content.object, .rect = Rect::FromPoint(position)});
  if (!content.tile) return;
  prefab.cells.push_back({position, tile_table.GetMaskIndex(*content.tile)});
  prefab.solid = prefab.solid || content.tile->solid;
}

void ReadStamp(const ParamReader& params, ProgramBuilder& builder,
               TileTable& tile_table, Prefab& prefab) {
  std::map<std::string, CellContent> legend;
  std::vector<std::string> known;
  for (const ParamReader& entry : params.GetTables(kPrefabLegend)) {
    legend[entry.table().key] = ReadCellContent(entry, builder);
    known.push_back(entry.table().key);
  }
  const std::string anchor_name = params.GetString(kPrefabAnchor);
  const Characters characters = SplitCharacters(params.GetString(kPrefabStamp));
  if (characters.empty()) {
    params.ReportError(kPrefabStamp, "is blank");
    return;
  }
  Rect box = Rect::FromPoint(characters[0].first);
  for (const auto& [position, character] : characters)
    box = box.Union(Rect::FromPoint(position));
  if (box.width > kMaxStampSide || box.height > kMaxStampSide) {
    params.ReportError(kPrefabStamp,
                       Format("is {} x {}; the limit is {} per side", box.width,
                              box.height, kMaxStampSide));
    return;
  }
  Point anchor = box.center();
  if (anchor_name == "top") anchor.y = box.y;
  if (anchor_name == "bottom") anchor.y = box.bottom() - 1;
  prefab.box = box.Translate(-anchor.x, -anchor.y);

  Bitmap open(box.Expand(1));
  open.mutable_mask().Fill(open.rect());
  for (const auto& [position, character] : characters) {
    const auto content = legend.find(character);
    if (content == legend.end()) {
      params.ReportError(kPrefabStamp, FormatUnknownName("legend character",
                                                         character, known));
      return;
    }
    AddCell(content->second, {position.x - anchor.x, position.y - anchor.y},
            tile_table, prefab);
    if (content->second.tile && content->second.tile->solid)
      open.mutable_mask().Fill(Rect::FromPoint(position), false);
  }
  prefab.encloses_walkable =
      FindComponentAt(open.mask(), {box.x - 1, box.y - 1}).mask().Count(box) !=
      open.mask().Count(box);
}

}  // namespace

size_t TileTable::GetMaskIndex(const TileRef& tile) {
  const size_t index = std::ranges::find(tiles_, tile) - tiles_.begin();
  if (index == tiles_.size()) tiles_.push_back(tile);
  return index + 1;
}

MaskId TileTable::AddToWorld(ProgramBuilder& builder, FeatureSetId features,
                             bool has_objects) const {
  for (size_t i = 0; i < tiles_.size() && builder.diagnostics().ok(); ++i) {
    builder.layers().Paint(tiles_[i],
                           builder.ops().ExtractMask(features, i + 1));
  }
  if (has_objects) builder.AddObjects(features);
  const MaskId covered = builder.ops().ExtractMask(features, 0);
  builder.MarkOccupied(covered);
  return covered;
}

Prefab Prefab::Read(const ParamReader& params, ProgramBuilder& builder,
                    TileTable& tile_table) {
  Prefab prefab;
  const CellContent content = ReadCellContent(params, builder);
  if (!params.Has(kPrefabStamp)) {
    AddCell(content, {}, tile_table, prefab);
    return prefab;
  }
  if (content.tile)
    params.ReportError(
        kPrefabTile,
        "cannot be combined with `stamp`, whose tiles come from `legend`");
  ReadStamp(params, builder, tile_table, prefab);
  if (content.object)
    prefab.objects.push_back({.kind = *content.object, .rect = prefab.box});
  return prefab;
}

void Prefab::Draw(FeatureSetBuilder& output, Point anchor,
                  uint64_t salt) const {
  WorkMeter::Charge(4 * std::ssize(cells));
  for (const Cell& cell : cells) {
    const Point tile = {anchor.x + cell.position.x, anchor.y + cell.position.y};
    if (output.rect().Contains(tile))
      output.mutable_mask(cell.mask_index).Set(tile);
  }
  int64_t index = 0;
  for (const Object& object : objects) {
    output.Add({MakeObjectId(salt, anchor, index++), object.kind,
                object.rect.Translate(anchor.x, anchor.y)});
  }
}

}  // namespace terrane
