#include "client/tools/verify/track_model.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "client/cpp/areas.h"
#include "client/tools/verify/verifier.h"
#include "common/tile_name.h"

namespace terrane::client {
namespace {

void ReadObstacleKind(const v1::Promise& promise, const TileRegion& tile_region,
                      TrackModel& model) {
  const auto text = [&](const std::string& name) {
    return absl::StrJoin(GetNamesParameter(promise, name), "");
  };
  const std::string object_kind = text("object");
  TrackModel::Kind& kind = model.kinds.emplace_back(
      TrackModel::Kind{object_kind.empty() ? text("tile") : object_kind,
                       GetNumberParameter(promise, "min_gap"),
                       GetNumberParameter(promise, "max_gap"),
                       GetNumberParameter(promise, "min_length"),
                       GetNumberParameter(promise, "max_length"),
                       GetNumberParameter(promise, "lanes"), text("pass")});
  const auto index = static_cast<uint8_t>(model.kinds.size());
  const CellMask tiles =
      tile_region.FindTiles(GetNamesParameter(promise, "tile"));
  if (object_kind.empty()) {
    ForEachCell(tile_region.area(), [&](Cell cell) {
      if (tiles[cell] == 0 || model.kind_at[cell] != 0) return;
      kind.obstacles.push_back(MakeArea(cell.x, cell.y, 1, 1));
      model.kind_at.Set(cell, index);
    });
  }
  for (const v1::Object& object : tile_region.objects()) {
    if (object.kind() != object_kind) continue;
    kind.obstacles.push_back(GetObjectArea(object));
    ForEachCell(IntersectAreas(GetObjectArea(object), tile_region.area()),
                [&](Cell cell) {
                  if (tiles[cell] == 0 || model.kind_at[cell] != 0)
                    model.mismatched_cells.push_back(cell);
                  model.kind_at.Set(cell, index);
                });
  }
  std::ranges::stable_sort(kind.obstacles, {}, &v1::Area::x);
}

std::vector<std::string> ListNonObstacleSolidTiles(const v1::World& world) {
  std::vector<std::string> tiles;
  for (const v1::Layer& layer : world.layers()) {
    for (const v1::Tile& tile : layer.tiles()) {
      if (tile.solid())
        tiles.push_back(QualifyTileName(layer.name(), tile.name()));
    }
  }
  for (const v1::Promise& promise : world.promises()) {
    if (promise.kind() == "track_obstacle")
      std::erase(tiles, absl::StrJoin(GetNamesParameter(promise, "tile"), ""));
  }
  return tiles;
}

// Calls `visit` with the destination of each legal move from `from`. Obstacles
// beyond column `last` are ignored.
template <typename Visit>
void ForEachMove(const TrackModel& model, Cell from, int64_t last,
                 bool on_coins, Visit visit) {
  const auto is_passable = [&](Cell cell, int64_t columns,
                               const std::string& move) {
    for (; columns > 0 && cell.x <= last; --columns, ++cell.x) {
      const TrackModel::Kind* kind = model.GetKindAt(cell);
      if (model.blocked[cell] != 0 || (on_coins && model.coins[cell] == 0) ||
          (kind != nullptr && kind->pass != move))
        return false;
    }
    return true;
  };
  const std::string running;
  if (is_passable(from, 1, running)) visit({from.x + 1, from.y});
  for (const auto& [move, columns] : model.move_columns) {
    if (is_passable(from, columns, move)) visit({from.x + columns, from.y});
  }
  for (const int64_t lane : {from.y - 1, from.y + 1}) {
    if (lane >= 0 && lane < model.area.height() &&
        is_passable(from, model.switch_columns, running) &&
        is_passable({from.x, lane}, model.switch_columns, running))
      visit({from.x + model.switch_columns, lane});
  }
}

}  // namespace

TrackModel::TrackModel(const v1::World& world, const v1::Promise& track,
                       const TileRegion& tile_region)
    : area(tile_region.area()),
      switch_columns(GetNumberParameter(track, "switch_columns")),
      kind_at(area),
      blocked(tile_region.FindTiles(ListNonObstacleSolidTiles(world))),
      coins(tile_region.FindTiles(GetNamesParameter(track, "coins"))) {
  for (const std::string move : {"jump", "slide", "strike"})
    move_columns[move] = GetNumberParameter(track, move + "_columns");
  // Process kinds with objects first, because they may share a tile with
  // another kind.
  for (const bool objects : {true, false}) {
    for (const v1::Promise& promise : world.promises()) {
      if (promise.kind() == "track_obstacle" &&
          promise.names().contains("object") == objects)
        ReadObstacleKind(promise, tile_region, *this);
    }
  }
}

std::optional<int64_t> TrackModel::FindDeadEnd(int64_t first,
                                               std::optional<int64_t> lane,
                                               int64_t last,
                                               bool on_coins) const {
  // The cells at which the runner can start a new move.
  CellMask reachable(MakeArea(first, 0, last - first + 1, area.height()));
  for (int64_t y = 0; y < area.height(); ++y) {
    if (!lane || y == lane) reachable.Set({first, y}, 1);
  }
  int64_t farthest = first;
  const auto visit = [&](Cell cell) {
    farthest = std::max(farthest, cell.x);
    if (cell.x <= last) reachable.Set(cell, 1);
  };
  for (int64_t x = first; x <= farthest && farthest <= last; ++x) {
    for (int64_t y = 0; y < area.height(); ++y) {
      if (reachable[{x, y}] != 0)
        ForEachMove(*this, {x, y}, last, on_coins, visit);
    }
  }
  return farthest > last ? std::nullopt : std::optional(farthest);
}

}  // namespace terrane::client
