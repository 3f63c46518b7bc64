#ifndef TERRANE_SERVER_GENERATOR_GRAPH_SITE_SET_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_SITE_SET_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "server/generator/graph/area.h"
#include "server/generator/graph/cell_grid.h"
#include "server/generator/graph/graph.h"

namespace terrane {

// The result of a sites stage: rectangles that later stages build on. Each site
// lies within one cell of `grid`. Nested sites share the grid of their parents.
struct SiteSet {
  // Calls `visit` for each site that overlaps `area`.
  void ForEach(Evaluation& evaluation, const Rect& area,
               absl::FunctionRef<void(const Object&)> visit) const;

  // Returns whether any site of `cell` overlaps `area`.
  bool AnyOverlaps(Evaluation& evaluation, Point cell, const Rect& area) const;

  CellGrid grid;
  uint64_t grid_salt = 0;
  std::function<std::span<const Object>(Evaluation&, Point cell)>
      get_cell_sites;
  std::shared_ptr<const SiteSet> parents;  // Null unless the sites are nested.
  int64_t min_side = 0;
  // Whether `get_cell_sites` caches its results as plans.
  bool planned = false;
  MaskId footprints;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_SITE_SET_H_
