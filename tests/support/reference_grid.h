#ifndef TERRANE_TESTS_SUPPORT_REFERENCE_GRID_H_
#define TERRANE_TESTS_SUPPORT_REFERENCE_GRID_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "server/generator/grid/rect.h"

// Simple scalar implementations against which the generator's grids are tested.

namespace terrane {

template <typename Visit>
void ForEachTile(const Rect& rect, Visit visit) {
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (int64_t x = rect.x; x < rect.right(); ++x) visit(Point{x, y});
  }
}

// One integer per tile of `rect`. Tiles outside it read as 0.
struct ReferenceGrid {
  template <typename Value>
  ReferenceGrid(const Rect& area, Value value) : rect(area) {
    ForEachTile(rect, [&](Point tile) {
      cells.push_back(static_cast<int>(value(tile)));
    });
  }

  int& operator[](Point tile) { return cells[ToIndex(tile)]; }
  int operator()(Point tile) const {
    return rect.Contains(tile) ? cells[ToIndex(tile)] : 0;
  }
  size_t ToIndex(Point tile) const {
    return ((tile.y - rect.y) * rect.width) + tile.x - rect.x;
  }
  int64_t Count() const {
    return std::ranges::count_if(cells, [](int cell) { return cell != 0; });
  }

  Rect rect;
  std::vector<int> cells;
};

// Breadth-first search. Returns, for each tile, 1 plus the length of the
// shortest path in `open` from any of `starts`, or 0 if it is unreachable.
inline ReferenceGrid ComputePathLengths(const ReferenceGrid& open,
                                        const std::vector<Point>& starts) {
  ReferenceGrid steps(open.rect, [](Point) { return 0; });
  std::deque<Point> queue;
  const auto enqueue = [&](Point tile, int count) {
    if (open(tile) == 0 || steps(tile) != 0) return;
    steps[tile] = count;
    queue.push_back(tile);
  };
  for (const Point start : starts) enqueue(start, 1);
  for (; !queue.empty(); queue.pop_front()) {
    const auto [x, y] = queue.front();
    for (const Point next :
         {Point{x - 1, y}, Point{x + 1, y}, Point{x, y - 1}, Point{x, y + 1}}) {
      enqueue(next, steps({x, y}) + 1);
    }
  }
  return steps;
}

// Returns the 4-connected components of `open`, in row-major order of their
// first tiles.
inline std::vector<ReferenceGrid> FindComponents(ReferenceGrid open) {
  std::vector<ReferenceGrid> regions;
  ForEachTile(open.rect, [&](Point tile) {
    if (open(tile) == 0) return;
    regions.push_back(ComputePathLengths(open, {tile}));
    for (size_t i = 0; i < open.cells.size(); ++i) {
      if (regions.back().cells[i] != 0) open.cells[i] = 0;
    }
  });
  return regions;
}

inline int CountNeighbors(const ReferenceGrid& grid, Point tile) {
  int count = -grid(tile);
  ForEachTile(Rect::FromPoint(tile).Expand(1),
              [&](Point neighbor) { count += grid(neighbor); });
  return count;
}

}  // namespace terrane

#endif  // TERRANE_TESTS_SUPPORT_REFERENCE_GRID_H_
