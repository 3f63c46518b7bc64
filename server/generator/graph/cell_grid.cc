#include "server/generator/graph/cell_grid.h"

#include <algorithm>
#include <cstdint>

#include "server/generator/grid/hash.h"

namespace terrane {

CellGrid::AxisPartition::AxisPartition(int64_t length, int64_t spacing,
                                       int axis)
    : endless_(length == 0),
      tile_count_(endless_ ? spacing : length),
      cell_count_(std::max<int64_t>(tile_count_ / spacing, 1)),
      axis_(axis) {}

int64_t CellGrid::AxisPartition::ComputeOffset(uint64_t key) const {
  return endless_ ? ReduceToRange(Hash(~key, axis_), tile_count_) : 0;
}

int64_t CellGrid::AxisPartition::GetCellStart(uint64_t key,
                                              int64_t cell) const {
  return FloorDiv(cell * tile_count_, cell_count_) + ComputeOffset(key);
}

int64_t CellGrid::AxisPartition::FindCell(uint64_t key, int64_t tile) const {
  return FloorDiv(((tile - ComputeOffset(key) + 1) * cell_count_) - 1,
                  tile_count_);
}

Rect CellGrid::GetCellRect(uint64_t key, Point cell) const {
  return Rect::FromEdges(
      x_.GetCellStart(key, cell.x), y_.GetCellStart(key, cell.y),
      x_.GetCellStart(key, cell.x + 1), y_.GetCellStart(key, cell.y + 1));
}

Rect CellGrid::GetOverlappingCells(uint64_t key, const Rect& area) const {
  return Rect::FromEdges(x_.FindCell(key, area.x), y_.FindCell(key, area.y),
                         x_.FindCell(key, area.right() - 1) + 1,
                         y_.FindCell(key, area.bottom() - 1) + 1);
}

}  // namespace terrane
