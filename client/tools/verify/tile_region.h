#ifndef TERRANE_CLIENT_TOOLS_VERIFY_TILE_REGION_H_
#define TERRANE_CLIENT_TOOLS_VERIFY_TILE_REGION_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/region.h"
#include "terrane/v1/geometry.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

struct Cell {
  int64_t x = 0;
  int64_t y = 0;

  std::array<Cell, 4> GetNeighbors() const {
    return {{{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}};
  }
};

inline bool Contains(const v1::Area& area, Cell cell) {
  return cell.x >= area.x() && cell.x - area.x() < area.width() &&
         cell.y >= area.y() && cell.y - area.y() < area.height();
}

template <typename Visit>
void ForEachCell(const v1::Area& area, Visit visit) {
  const int64_t right = int64_t{area.x()} + area.width();
  const int64_t bottom = int64_t{area.y()} + area.height();
  for (int64_t y = area.y(); y < bottom; ++y) {
    for (int64_t x = area.x(); x < right; ++x) visit(Cell{x, y});
  }
}

// A value for each cell of an area. Cells outside it read as zero.
template <typename Value>
class Grid {
 public:
  explicit Grid(const v1::Area& area)
      : x_(area.x()),
        y_(area.y()),
        width_(area.width()),
        height_(area.height()),
        values_(width_ * height_) {}

  Value operator[](Cell cell) const {
    // A negative offset wraps to a value above the extent.
    const uint64_t column = cell.x - x_;
    const uint64_t row = cell.y - y_;
    const bool inside = column < width_ && row < height_;
    return inside ? values_[GetIndex(cell)] : Value();
  }
  // `cell` must be inside.
  void Set(Cell cell, Value value) { values_[GetIndex(cell)] = value; }

 private:
  size_t GetIndex(Cell cell) const {
    return ((cell.y - y_) * width_) + (cell.x - x_);
  }

  int64_t x_;
  int64_t y_;
  uint64_t width_;
  uint64_t height_;
  std::vector<Value> values_;
};

using CellMask = Grid<uint8_t>;

// The 4-connected components of a mask.
struct Components {
  struct Component {
    int64_t size = 0;
    bool reaches_outside = false;  // It may continue outside the region.
    // It may continue beyond the int32 range, where no tile can be read.
    bool reaches_range_end = false;
  };

  Grid<int32_t> labels;  // An index into `list`; 0 for cells outside the mask.
  std::vector<Component> list;  // Element 0 is a placeholder.
};

// The final tiles of one rectangle of a world, with the queries that checks
// need.
class TileRegion {
 public:
  TileRegion(const v1::World& world, Region region);

  const v1::Area& area() const { return region_.area; }
  const std::vector<v1::Object>& objects() const { return region_.objects; }
  const CellMask& walkable() const { return walkable_; }
  // Returns the cells that have any of `tiles`, each named as "layer.tile".
  CellMask FindTiles(const std::vector<std::string>& tiles) const;
  // Whether `cell` is inside the world but outside this region.
  bool IsUnloaded(Cell cell) const;

  Components LabelComponents(const CellMask& mask) const;
  // The components of the walkable cells, computed on first use.
  const Components& regions();

 private:
  // Sets `mask` to `value` at each cell whose tile on `layer` is in `ids`.
  void MarkTiles(int layer, const std::vector<uint32_t>& ids, bool value,
                 CellMask& mask) const;

  const v1::World& world_;
  Region region_;
  CellMask walkable_;
  std::optional<Components> regions_;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_VERIFY_TILE_REGION_H_
