#include "client/tools/verify/tile_region.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "common/tile_name.h"

namespace terrane::client {

TileRegion::TileRegion(const v1::World& world, Region region)
    : world_(world), region_(std::move(region)), walkable_(area()) {
  ForEachCell(area(), [&](Cell cell) { walkable_.Set(cell, 1); });
  for (int layer = 0; layer < world.layers_size(); ++layer) {
    std::vector<uint32_t> solid;
    for (const v1::Tile& tile : world.layers(layer).tiles()) {
      if (tile.solid()) solid.push_back(tile.id());
    }
    MarkTiles(layer, solid, false, walkable_);
  }
}

void TileRegion::MarkTiles(int layer, const std::vector<uint32_t>& ids,
                           bool value, CellMask& mask) const {
  if (ids.empty()) return;
  std::vector<uint8_t> listed(UINT16_MAX + 1);
  for (const uint32_t id : ids) listed[static_cast<uint16_t>(id)] = 1;
  const uint16_t* id = region_.layers[layer].data();
  ForEachCell(area(), [&](Cell cell) {
    if (listed[*id++] != 0) mask.Set(cell, value ? 1 : 0);
  });
}

CellMask TileRegion::FindTiles(const std::vector<std::string>& tiles) const {
  CellMask found(area());
  for (int index = 0; index < world_.layers_size(); ++index) {
    const v1::Layer& layer = world_.layers(index);
    std::vector<uint32_t> ids;
    for (const v1::Tile& tile : layer.tiles()) {
      if (std::ranges::contains(tiles,
                                QualifyTileName(layer.name(), tile.name())))
        ids.push_back(tile.id());
    }
    MarkTiles(index, ids, true, found);
  }
  return found;
}

bool TileRegion::IsUnloaded(Cell cell) const {
  const v1::Bounds& bounds = world_.bounds();
  // An endless world continues beyond the last addressable tile.
  const bool in_columns = (cell.x >= bounds.min_x() || bounds.min_x() < 0) &&
                          (cell.x <= bounds.max_x() || world_.width() == 0);
  const bool in_rows = world_.height() == 0 ||
                       (cell.y >= bounds.min_y() && cell.y <= bounds.max_y());
  return in_columns && in_rows && !Contains(area(), cell);
}

Components TileRegion::LabelComponents(const CellMask& mask) const {
  Components components = {Grid<int32_t>(area()), {{}}};
  std::vector<Cell> stack;
  ForEachCell(area(), [&](Cell first) {
    if (mask[first] == 0 || components.labels[first] != 0) return;
    const auto index = static_cast<int32_t>(components.list.size());
    int64_t size = 0;
    components.labels.Set(first, index);
    for (stack = {first}; !stack.empty(); ++size) {
      const Cell cell = stack.back();
      stack.pop_back();
      for (const Cell next : cell.GetNeighbors()) {
        if (mask[next] == 0 || components.labels[next] != 0) continue;
        components.labels.Set(next, index);
        stack.push_back(next);
      }
    }
    components.list.push_back({size});
  });

  const auto check_edge = [&](Cell inside, Cell outside) {
    if (components.labels[inside] == 0 || !IsUnloaded(outside)) return;
    Components::Component& component =
        components.list[components.labels[inside]];
    component.reaches_outside = true;
    if (!std::in_range<int32_t>(outside.x) ||
        !std::in_range<int32_t>(outside.y))
      component.reaches_range_end = true;
  };
  const Cell low = {area().x(), area().y()};
  const Cell high = {low.x + area().width() - 1, low.y + area().height() - 1};
  for (int64_t x = low.x; x <= high.x; ++x) {
    check_edge({x, low.y}, {x, low.y - 1});
    check_edge({x, high.y}, {x, high.y + 1});
  }
  for (int64_t y = low.y; y <= high.y; ++y) {
    check_edge({low.x, y}, {low.x - 1, y});
    check_edge({high.x, y}, {high.x + 1, y});
  }
  return components;
}

const Components& TileRegion::regions() {
  if (!regions_) regions_ = LabelComponents(walkable_);
  return *regions_;
}

}  // namespace terrane::client
