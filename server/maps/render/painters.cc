#include "server/maps/render/painters.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "common/error_format.h"
#include "common/status_macros.h"
#include "server/maps/render/layer_palette.h"

namespace terrane {
namespace {

// The recipe compiler has validated `color`.
Rgba ToRgba(std::string_view color) {
  return ParseColor(color).value_or(Rgba());
}

LayerPalette MakeLayerPalette(const Layer& layer, bool hidden) {
  std::vector<Rgba> by_id(size_t{1} << (8 * layer.bytes_per_tile));
  if (!hidden) {
    for (const TileKind& tile : layer.tiles)
      by_id[tile.id] = ToRgba(tile.color);
  }
  return {layer.bytes_per_tile, std::move(by_id)};
}

void PaintOutline(const Rect& object, Rgba color, const Rect& rect,
                  std::vector<Rgb>& colors) {
  const Rect visible = object.Intersect(rect);
  const Rect inside = object.Expand(-1);
  for (int64_t y = visible.y; y < visible.bottom(); ++y) {
    for (int64_t x = visible.x; x < visible.right(); ++x) {
      if (inside.Contains(Point{x, y})) continue;
      color.BlendOver(colors[rect.ToIndex({x, y})]);
    }
  }
}

absl::StatusOr<std::vector<LayerPalette>> MakeLayerPalettes(
    const WorldDescription& description,
    const std::vector<std::string>& hidden) {
  for (const std::string& name : hidden) {
    if (std::ranges::contains(description.layers, name, &Layer::name)) continue;
    return absl::InvalidArgumentError(
        "hidden_layers: " +
        FormatUnknownName("layer", name, CollectNames(description.layers)));
  }
  std::vector<LayerPalette> palettes;
  palettes.reserve(description.layers.size());
  for (const Layer& layer : description.layers)
    palettes.push_back(
        MakeLayerPalette(layer, std::ranges::contains(hidden, layer.name)));
  return palettes;
}

}  // namespace

absl::StatusOr<Painter> MakeTilePainter(const WorldDescription& description,
                                        AreaSource source,
                                        const HiddenContent& hidden) {
  TERRANE_ASSIGN_OR_RETURN(std::vector<LayerPalette> layers,
                           MakeLayerPalettes(description, hidden.layers));
  std::vector<Rgba> object_colors;
  object_colors.reserve(description.object_kinds.size());
  for (const ObjectKind& kind : description.object_kinds) {
    object_colors.push_back(hidden.objects ? Rgba() : ToRgba(kind.color));
  }
  return [layers = std::move(layers), object_colors = std::move(object_colors),
          source = std::move(source),
          area = Area()](const Rect& rect, std::vector<Rgb>& colors) mutable {
    TERRANE_RETURN_IF_ERROR(source(rect, area));
    colors.assign(rect.width * rect.height, Rgb());
    const uint8_t* tiles = area.tiles.data();
    for (const LayerPalette& layer : layers) tiles = layer.Paint(tiles, colors);
    for (const Object& object : area.objects) {
      PaintOutline(object.rect, object_colors[object.kind], rect, colors);
    }
    return absl::OkStatus();
  };
}

Palette ComputePalette(const WorldDescription& description) {
  std::vector<Rgba> declared_colors;
  for (const Layer& layer : description.layers) {
    for (const TileKind& tile : layer.tiles)
      declared_colors.push_back(ToRgba(tile.color));
  }
  for (const ObjectKind& kind : description.object_kinds)
    declared_colors.push_back(ToRgba(kind.color));
  Palette colors = {Rgb()};
  for (const Rgba& color : declared_colors) {
    if (color.alpha == 0) continue;
    if (!std::ranges::contains(colors, color.rgb)) colors.push_back(color.rgb);
    // Blending a translucent color produces colors that are not in the list.
    if (color.alpha < UINT8_MAX || colors.size() > kMaxColors) return {};
  }
  return colors;
}

Painter MakeStagePainter(World world, std::string stage) {
  return [world = std::move(world), stage = std::move(stage)](
             const Rect& rect, std::vector<Rgb>& colors) -> absl::Status {
    TERRANE_ASSIGN_OR_RETURN(const std::vector<uint8_t> levels,
                             world.InspectStage(stage, rect));
    colors.clear();
    for (const uint8_t level : levels) colors.push_back({level, level, level});
    return absl::OkStatus();
  };
}

}  // namespace terrane
