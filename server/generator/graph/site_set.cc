#include "server/generator/graph/site_set.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "server/generator/graph/evaluation.h"

namespace terrane {

bool SiteSet::AnyOverlaps(Evaluation& evaluation, Point cell,
                          const Rect& area) const {
  const std::span<const Object> sites = get_cell_sites(evaluation, cell);
  WorkMeter::Charge(4 * std::ssize(sites));
  return std::ranges::any_of(
      sites, [&](const Object& site) { return site.rect.Overlaps(area); });
}

void SiteSet::ForEach(Evaluation& evaluation, const Rect& area,
                      absl::FunctionRef<void(const Object&)> visit) const {
  grid.ForEachCell(evaluation.DeriveKey(grid_salt), area, [&](Point cell) {
    // Child sites are not planned until `area` overlaps one of their parents.
    if (parents && !parents->AnyOverlaps(evaluation, cell, area)) return;
    const std::span<const Object> sites = get_cell_sites(evaluation, cell);
    WorkMeter::Charge(4 * std::ssize(sites));
    for (const Object& site : sites) {
      if (site.rect.Overlaps(area)) visit(site);
    }
  });
}

}  // namespace terrane
