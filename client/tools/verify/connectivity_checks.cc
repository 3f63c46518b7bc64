#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "client/cpp/areas.h"
#include "client/tools/verify/promise_checks.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::client {
namespace {

v1::Area GetSpawnArea(const Verifier& verifier) {
  return MakeArea(verifier.spawn().x, verifier.spawn().y, 1, 1);
}

// Returns the walkable cells of `target`, or its walkable neighbors if it is
// entirely solid.
std::vector<Cell> ListApproachCells(const TileRegion& tile_region,
                                    const v1::Area& target) {
  std::vector<Cell> on;
  std::vector<Cell> beside;
  ForEachCell(IntersectAreas(target, tile_region.area()), [&](Cell cell) {
    if (tile_region.walkable()[cell] != 0) {
      on.push_back(cell);
      return;
    }
    for (const Cell next : cell.GetNeighbors()) {
      if (tile_region.walkable()[next] != 0) beside.push_back(next);
    }
  });
  return on.empty() ? beside : on;
}

// Flags the walkable components in which the paths of a `reachable` promise
// start.
std::vector<bool> FindStartRegions(const std::vector<std::string>& from,
                                   const Verifier& verifier,
                                   TileRegion& tile_region) {
  const Components& regions = tile_region.regions();
  std::vector<bool> starts(regions.list.size());
  if (from.empty() && Contains(tile_region.area(), verifier.spawn())) {
    starts[regions.labels[verifier.spawn()]] = true;
  } else if (from.empty()) {
    // The spawn is outside the region, so only enclosed components are known to
    // be unreachable.
    for (size_t i = 0; i < starts.size(); ++i)
      starts[i] = regions.list[i].reaches_outside;
  }
  for (const v1::Object& object : tile_region.objects()) {
    if (!std::ranges::contains(from, object.kind())) continue;
    const v1::Area inside = GetObjectArea(object);
    ForEachCell(IntersectAreas(inside, tile_region.area()), [&](Cell cell) {
      for (const Cell next : cell.GetNeighbors()) {
        if (!Contains(inside, next)) starts[regions.labels[next]] = true;
      }
    });
  }
  starts[0] = false;
  return starts;
}

// Whether a target is reachable, accumulated over its approach cells.
struct Reachability {
  void Add(const Reachability& other) {
    reached = reached || other.reached;
    reaches_outside = reaches_outside || other.reaches_outside;
  }
  void ReportViolation(Verifier& verifier, Cell cell,
                       const std::string& cause) const {
    if (reached) return;
    reaches_outside
        ? verifier.ReportTentativeViolation(cell, cause + " within the detour")
        : verifier.ReportViolation(cell, cause);
  }

  bool reached = false;
  bool reaches_outside = false;
};

void CheckReachableIn(const v1::Promise& promise, Verifier& verifier,
                      TileRegion& tile_region) {
  const std::vector<std::string> from = GetNamesParameter(promise, "from");
  const std::string origin =
      from.empty() ? "the spawn" : "outside a " + absl::StrJoin(from, " or ");
  const Components& regions = tile_region.regions();
  const std::vector<bool> starts =
      FindStartRegions(from, verifier, tile_region);
  // A path beyond the int32 range cannot be checked, so it is assumed to exist
  // unless the start is enclosed.
  bool is_start_open = !from.empty();
  for (size_t i = 0; i < starts.size(); ++i)
    is_start_open |= starts[i] && regions.list[i].reaches_outside;
  const auto get_reachability = [&](Cell cell) {
    const int32_t region = regions.labels[cell];
    return Reachability{
        starts[region] ||
            (is_start_open && regions.list[region].reaches_range_end),
        regions.list[region].reaches_outside};
  };

  const std::vector<std::string> kinds = GetNamesParameter(promise, "objects");
  for (const v1::Object& object : tile_region.objects()) {
    if (!std::ranges::contains(kinds, object.kind()) ||
        IntersectAreas(GetObjectArea(object), verifier.area()).width() == 0)
      continue;
    Reachability reachability;
    for (const Cell cell :
         ListApproachCells(tile_region, GetObjectArea(object)))
      reachability.Add(get_reachability(cell));
    reachability.ReportViolation(
        verifier, {object.x(), object.y()},
        Format("no path leads to this {} from {}", object.kind(), origin));
  }

  const std::vector<std::string> tiles = GetNamesParameter(promise, "tiles");
  if (tiles.empty()) return;
  const Components tile_components =
      tile_region.LabelComponents(tile_region.FindTiles(tiles));
  std::vector<Reachability> reachabilities(tile_components.list.size());
  ForEachCell(tile_region.area(), [&](Cell cell) {
    const int32_t component_index = tile_components.labels[cell];
    if (component_index == 0) return;
    reachabilities[component_index].Add(
        {.reached = is_start_open &&
                    tile_components.list[component_index].reaches_range_end,
         .reaches_outside =
             tile_components.list[component_index].reaches_outside});
    for (const Cell next : cell.GetNeighbors())
      reachabilities[component_index].Add(get_reachability(next));
    reachabilities[component_index].Add(get_reachability(cell));
  });
  ForEachCell(verifier.area(), [&](Cell cell) {
    Reachability& reachability = reachabilities[tile_components.labels[cell]];
    if (tile_components.labels[cell] == 0 || reachability.reached) return;
    reachability.ReportViolation(verifier, cell,
                                 "no path leads to this tile from " + origin);
    reachability.reached = true;  // Report each component once.
  });
}

// Reports each object of `kind` that a spawn stage searched for in vain. The
// promise lists the search areas as the numbers "KIND.INDEX.x" and so on.
absl::Status CheckRequiredObjects(const v1::Promise& promise,
                                  const std::string& kind, Verifier& verifier) {
  for (int index = 0;; ++index) {
    const auto get_number = [&](const char* name) {
      return GetNumberParameter(promise, Format("{}.{}.{}", kind, index, name));
    };
    const v1::Area area = MakeArea(get_number("x"), get_number("y"),
                                   get_number("width"), get_number("height"));
    if (area.width() == 0) return absl::OkStatus();
    TERRANE_ASSIGN_OR_RETURN(const bool exists,
                             verifier.HasObjectNear(kind, area));
    if (exists) continue;
    verifier.ReportViolation(
        {area.x() + (area.width() / 2), area.y() + (area.height() / 2)},
        Format("there is no {}: no position in the {} x {} tiles around here "
               "satisfies its spawn stage",
               kind, area.width(), area.height()));
  }
}

// Breadth-first search: the cells at most `steps` steps from `start`.
CellMask FindCellsWithinSteps(const TileRegion& tile_region, Cell start,
                              int64_t steps) {
  CellMask seen(tile_region.area());
  seen.Set(start, 1);
  std::vector<Cell> frontier = {start};
  for (int64_t step = 0; step < steps; ++step) {
    for (const Cell cell : std::exchange(frontier, {})) {
      for (const Cell next : cell.GetNeighbors()) {
        if (tile_region.walkable()[next] == 0 || seen[next] != 0) continue;
        seen.Set(next, 1);
        frontier.push_back(next);
      }
    }
  }
  return seen;
}

}  // namespace

absl::Status CheckOneRegion(const v1::Promise& promise, Verifier& verifier) {
  return verifier.CheckWithGrowingMargin(
      verifier.area(), GetNumberParameter(promise, "detour"),
      [&](TileRegion& tile_region) {
        const Components& regions = tile_region.regions();
        std::map<int32_t, Cell> first_cells;
        int32_t previous = 0;
        ForEachCell(verifier.area(), [&](Cell cell) {
          const int32_t region = regions.labels[cell];
          if (region != 0 && region != std::exchange(previous, region))
            first_cells.try_emplace(region, cell);
        });
        // The main component: prefer one that extends outside the region to an
        // enclosed one.
        int32_t main = 0;
        const auto rank = [&](int32_t region) {
          const Components::Component& component = regions.list[region];
          return std::tuple(component.reaches_outside,
                            first_cells.contains(region), component.size);
        };
        for (int32_t region = 1; std::cmp_less(region, regions.list.size());
             ++region) {
          if (rank(region) > rank(main)) main = region;
        }
        for (const auto& [region, cell] : first_cells) {
          if (region == main || regions.list[region].reaches_range_end)
            continue;
          Reachability{.reaches_outside = regions.list[region].reaches_outside}
              .ReportViolation(
                  verifier, cell,
                  Format(
                      "{} walkable tiles are not connected to the main region",
                      regions.list[region].size));
        }
      });
}

absl::Status CheckSafeSpawn(const v1::Promise& promise, Verifier& verifier) {
  if (!verifier.CheckHasSpawn()) return absl::OkStatus();
  // Only a long, narrow component needs a larger margin to determine its size.
  constexpr int64_t kMaxMargin = 2048;
  const int64_t clearance = GetNumberParameter(promise, "clearance");
  const int64_t min_size = GetNumberParameter(promise, "region");
  return verifier.CheckWithGrowingMargin(
      GetSpawnArea(verifier), kMaxMargin, [&](TileRegion& tile_region) {
        const Cell spawn = verifier.spawn();
        for (int64_t y = spawn.y - clearance; y <= spawn.y + clearance; ++y) {
          for (int64_t x = spawn.x - clearance; x <= spawn.x + clearance; ++x) {
            if (tile_region.walkable()[{x, y}] == 0) {
              verifier.ReportViolation(
                  {x, y}, "a solid tile is at or too near the spawn");
              return;
            }
          }
        }
        const Components& regions = tile_region.regions();
        const Components::Component& region =
            regions.list[regions.labels[spawn]];
        if (region.size >= min_size || region.reaches_range_end) return;
        const std::string cause =
            Format("only {} tiles are reachable from the spawn, not {}",
                   region.size, min_size);
        region.reaches_outside ? verifier.ReportTentativeViolation(spawn, cause)
                               : verifier.ReportViolation(spawn, cause);
      });
}

absl::Status CheckReachable(const v1::Promise& promise, Verifier& verifier) {
  for (const char* parameter : {"objects", "from"}) {
    for (const std::string& kind : GetNamesParameter(promise, parameter))
      TERRANE_RETURN_IF_ERROR(CheckRequiredObjects(promise, kind, verifier));
  }
  if (GetNamesParameter(promise, "from").empty() && !verifier.CheckHasSpawn())
    return absl::OkStatus();
  return verifier.CheckWithGrowingMargin(
      verifier.area(), GetNumberParameter(promise, "detour"),
      [&](TileRegion& tile_region) {
        CheckReachableIn(promise, verifier, tile_region);
      });
}

absl::Status CheckNearSpawn(const v1::Promise& promise, Verifier& verifier) {
  if (!verifier.CheckHasSpawn()) return absl::OkStatus();
  const int64_t steps = GetNumberParameter(promise, "steps");
  return verifier.CheckWithMargin(
      GetSpawnArea(verifier), steps + 1, [&](TileRegion& tile_region) {
        const CellMask near =
            FindCellsWithinSteps(tile_region, verifier.spawn(), steps);
        const auto is_near = [&](const v1::Area& target) {
          return std::ranges::any_of(
              ListApproachCells(tile_region, target),
              [&](Cell cell) { return near[cell] != 0; });
        };
        const auto report = [&](const std::string& name) {
          verifier.ReportViolation(
              verifier.spawn(),
              Format("no {} is within {} steps of the spawn", name, steps));
        };
        for (const std::string& kind : GetNamesParameter(promise, "objects")) {
          if (std::ranges::none_of(tile_region.objects(),
                                   [&](const v1::Object& object) {
                                     return object.kind() == kind &&
                                            is_near(GetObjectArea(object));
                                   }))
            report(kind);
        }
        for (const std::string& tile : GetNamesParameter(promise, "tiles")) {
          const CellMask tiles = tile_region.FindTiles({tile});
          bool found = false;
          ForEachCell(tile_region.area(), [&](Cell cell) {
            found = found || (tiles[cell] != 0 &&
                              is_near(MakeArea(cell.x, cell.y, 1, 1)));
          });
          if (!found) report(tile);
        }
      });
}

}  // namespace terrane::client
