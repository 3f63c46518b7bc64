#include "server/recipes/declarations.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "common/color.h"
#include "common/error_format.h"
#include "common/format.h"
#include "common/utf8.h"
#include "server/recipes/schema.h"

namespace terrane {
namespace {

std::string ReadEntryName(const ParamReader& entry, ProgramBuilder& builder) {
  entry.SetErrorLocation();
  CheckName(builder.diagnostics(), entry.table().key);
  return entry.table().key;
}

Setting ReadSetting(const ParamReader& params, ProgramBuilder& builder) {
  Setting setting = {ReadEntryName(params, builder),
                     params.GetString(schema::kSettingAbout)};
  if (!builder.diagnostics().ok()) return setting;
  if (params.table().Find(schema::kDefault.name)->type ==
      ConfigNode::Type::kBool) {
    setting.type = Setting::Type::kBool;
    setting.default_value = params.GetBool(schema::kDefault) ? 1 : 0;
    return setting;
  }
  if (!params.Has(schema::kMin) || !params.Has(schema::kMax)) {
    params.ReportError(schema::kDefault,
                       "a numeric setting requires `min` and `max`");
  }
  // Convert via the shortest decimal, so that clients see 0.06 as it was
  // written.
  const auto read = [&](const Param& param) {
    double value = 0;
    return absl::SimpleAtod(params.GetNumber(param).ToString(), &value) ? value
                                                                        : 0;
  };
  setting.type = params.GetBool(schema::kIntegerOnly) ? Setting::Type::kInteger
                                                      : Setting::Type::kNumber;
  setting.allow_zero = params.GetBool(schema::kAllowZero);
  setting.default_value = read(schema::kDefault);
  setting.min = read(schema::kMin);
  setting.max = read(schema::kMax);
  if (setting.min > setting.max) {
    params.ReportError(
        schema::kMin, Format("{} is greater than max, which is {}", setting.min,
                             setting.max));
  }
  if (!setting.IsValid(params.GetNumber(schema::kDefault))) {
    params.ReportError(schema::kDefault, Format("must be {}, not {}",
                                                setting.DescribeValidValues(),
                                                setting.default_value));
  }
  return setting;
}

std::string ReadColor(const ParamReader& params) {
  std::string color = absl::AsciiStrToLower(params.GetString(schema::kColor));
  if (!ParseColor(color)) {
    params.ReportError(
        schema::kColor,
        Format("expected #rrggbb or #rrggbbaa, not {}", Quote(color)));
  } else if (color.size() == 4) {
    return {'#', color[1], color[1], color[2], color[2], color[3], color[3]};
  }
  return color;
}

std::string ReadGlyph(const ParamReader& params) {
  std::string glyph = params.GetString(schema::kGlyph);
  const auto characters = std::ranges::count_if(
      glyph, [](char c) { return !IsUtf8Continuation(c); });
  if (characters > 1 || std::ranges::any_of(glyph, absl::ascii_iscntrl)) {
    params.ReportError(
        schema::kGlyph,
        Format("expected one visible character, not {}", Quote(glyph)));
  }
  return glyph;
}

std::map<std::string, Property> ReadProperties(const ParamReader& tile,
                                               const ProgramBuilder& builder) {
  constexpr size_t kMaxStringBytes = 256;
  std::map<std::string, Property> properties;
  for (const ConfigNode& entry : tile.GetChildren(schema::kProperties)) {
    if (entry.is_rounded && builder.is_current_version()) {
      tile.ReportError(schema::kProperties,
                       Format("{} is an integer that a double cannot hold "
                              "exactly; use at most 9007199254740992, or "
                              "write it as a quoted string",
                              Quote(entry.key)));
    } else if (entry.type == ConfigNode::Type::kBool) {
      properties[entry.key] = entry.number != 0;
    } else if (entry.type == ConfigNode::Type::kNumber &&
               std::isfinite(entry.number)) {
      properties[entry.key] = entry.number;
    } else if (entry.type == ConfigNode::Type::kString &&
               entry.text.size() <= kMaxStringBytes) {
      properties[entry.key] = entry.text;
    } else {
      tile.ReportError(schema::kProperties,
                       Format("{} must be a finite number, a boolean or a "
                              "string of at most {} bytes",
                              Quote(entry.key), kMaxStringBytes));
    }
  }
  return properties;
}

Layer ReadLayer(const ParamReader& params, ProgramBuilder& builder) {
  Layer layer = {.name = params.GetString(schema::kLayerName)};
  std::map<uint16_t, TileKind> by_id;
  for (const ParamReader& entry : params.GetTables(schema::kTiles)) {
    const auto id = static_cast<uint16_t>(entry.GetInteger(schema::kId));
    const auto [tile, added] = by_id.try_emplace(id);
    if (!added)
      entry.ReportError(schema::kId, Format("{} is also the id of {}", id,
                                            Quote(tile->second.name)));
    tile->second = {id,
                    ReadEntryName(entry, builder),
                    ReadColor(entry),
                    ReadGlyph(entry),
                    entry.GetBool(schema::kSolid),
                    ReadProperties(entry, builder)};
  }
  for (auto& [id, tile] : by_id) {
    layer.bytes_per_tile = id > UINT8_MAX ? 2 : 1;
    layer.tiles.push_back(std::move(tile));
  }
  return layer;
}

std::optional<TileRef> FindFirstSolidTile(const std::vector<Layer>& layers) {
  for (size_t i = 0; i < layers.size(); ++i) {
    const auto tile = std::ranges::find_if(layers[i].tiles, &TileKind::solid);
    if (tile != layers[i].tiles.end()) return TileRef{i, tile->id, true};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Setting> ReadSettings(const ParamReader& recipe,
                                  ProgramBuilder& builder) {
  std::vector<ParamReader> entries = recipe.GetTables(schema::kSettings);
  std::ranges::stable_sort(
      entries, {}, [](const ParamReader& entry) { return entry.table().line; });
  std::vector<Setting> settings;
  settings.reserve(entries.size());
  for (const ParamReader& entry : entries)
    settings.push_back(ReadSetting(entry, builder));
  return settings;
}

void ReadLayers(const ParamReader& recipe, ProgramBuilder& builder) {
  std::vector<Layer>& layers = builder.description().layers;
  for (const ParamReader& params : recipe.GetTables(schema::kLayers)) {
    Layer layer = ReadLayer(params, builder);
    if (std::ranges::contains(layers, layer.name, &Layer::name)) {
      params.ReportError(
          schema::kLayerName,
          Format("an earlier layer is also named {}", Quote(layer.name)));
    }
    const std::string name = params.GetString(schema::kBase);
    const auto base =
        name.empty() ? layer.tiles.begin()
                     : std::ranges::find(layer.tiles, name, &TileKind::name);
    if (base == layer.tiles.end()) {
      params.ReportError(
          schema::kBase,
          FormatUnknownName("tile", name, CollectNames(layer.tiles)));
      return;
    }
    builder.layers().AddLayer(layer, *base);
    layers.push_back(std::move(layer));
  }
}

void ReadObjectKinds(const ParamReader& recipe, ProgramBuilder& builder) {
  for (const ParamReader& entry : recipe.GetTables(schema::kObjects)) {
    builder.description().object_kinds.push_back(
        {ReadEntryName(entry, builder), ReadColor(entry), ReadGlyph(entry)});
  }
}

void ReadWorld(const ParamReader& recipe, ProgramBuilder& builder) {
  const ParamReader params = recipe.GetTable(schema::kWorld);
  WorldDescription& world = builder.description();
  world.width = params.GetInteger(schema::kWidth);
  world.height = params.GetInteger(schema::kHeight);
  world.chunk_height =
      static_cast<int>(params.GetInteger(schema::kChunkHeight));
  if (world.chunk_height != kChunkSize && world.chunk_height != world.height) {
    params.ReportError(schema::kChunkHeight,
                       Format("must be {} or the world's height, not {}",
                              kChunkSize, world.chunk_height));
  }
  world.bounds = Rect::FromEdges(
      params.GetBool(schema::kFromZero) || world.width > 0 ? 0 : kAllTiles.x,
      world.height > 0 ? 0 : kAllTiles.y,
      world.width > 0 ? world.width : kAllTiles.right(),
      world.height > 0 ? world.height : kAllTiles.bottom());

  const std::optional<TileRef> edge = params.Has(schema::kEdge)
                                          ? params.GetTile(schema::kEdge)
                                          : FindFirstSolidTile(world.layers);
  if (edge && edge->solid) {
    builder.SetEdgeTile(*edge);
  } else if (edge || world.bounds != kAllTiles) {
    params.ReportError(schema::kEdge,
                       "a bounded world needs a tile with solid = true to fill "
                       "its last chunks");
  }
}

}  // namespace terrane
