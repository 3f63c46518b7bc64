#ifndef TERRANE_SERVER_GENERATOR_GRAPH_CELL_GRID_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_CELL_GRID_H_

#include <cstdint>

#include "server/generator/graph/world_description.h"
#include "server/generator/grid/rect.h"
#include "server/generator/grid/work_meter.h"

namespace terrane {

// Partitions a world into cells of about `spacing` tiles per side, the units of
// planning. A bounded axis is divided evenly. An endless axis is offset by a
// hash of `key`, so that cell borders are not aligned with the origin or with
// chunks.
class CellGrid {
 public:
  static constexpr int64_t kWorkPerCell = 64;

  CellGrid(const WorldDescription& world, int64_t spacing)
      : x_(world.width, spacing, 0),
        y_(world.height, spacing, 1),
        spacing_(spacing) {}

  int64_t spacing() const { return spacing_; }
  bool Contains(Point cell) const {
    return x_.Contains(cell.x) && y_.Contains(cell.y);
  }
  Rect GetCellRect(uint64_t key, Point cell) const;

  // Calls `visit(cell)` for the cells that overlap `area`.
  template <typename Visit>
  void ForEachCell(uint64_t key, const Rect& area, Visit visit) const {
    const Rect cells = GetOverlappingCells(key, area);
    for (int64_t y = cells.y; y < cells.bottom(); ++y) {
      WorkMeter::Charge(kWorkPerCell * cells.width);
      for (int64_t x = cells.x; x < cells.right(); ++x) {
        if (Contains({x, y})) visit(Point{x, y});
      }
    }
  }
  // Returns cell coordinates, which may include cells outside the world.
  Rect GetOverlappingCells(uint64_t key, const Rect& area) const;

 private:
  class AxisPartition {
   public:
    AxisPartition(int64_t length, int64_t spacing, int axis);

    bool Contains(int64_t cell) const {
      return endless_ || (cell >= 0 && cell < cell_count_);
    }
    int64_t GetCellStart(uint64_t key, int64_t cell) const;
    int64_t FindCell(uint64_t key, int64_t tile) const;

   private:
    int64_t ComputeOffset(uint64_t key) const;

    bool endless_;
    // The cell size is the fraction `tile_count_` / `cell_count_`.
    int64_t tile_count_;
    int64_t cell_count_;
    int axis_;
  };

  AxisPartition x_;
  AxisPartition y_;
  int64_t spacing_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_CELL_GRID_H_
