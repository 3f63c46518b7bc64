#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "client/cpp/areas.h"
#include "client/tools/verify/promise_checks.h"

namespace terrane::client {

absl::Status CheckSurfaceSpawn(const v1::Promise& promise, Verifier& verifier) {
  if (!verifier.CheckHasSpawn()) return absl::OkStatus();
  // In a world with no top edge, this height above the spawn counts as open
  // sky.
  constexpr int64_t kMaxSkyHeight = 4096;
  const Cell spawn = verifier.spawn();
  const int64_t top = std::max<int64_t>(verifier.world().bounds().min_y(),
                                        spawn.y - kMaxSkyHeight);
  const v1::Area column = MakeArea(spawn.x, top, 1, spawn.y - top + 1);
  return verifier.CheckWithMargin(column, 1, [&](TileRegion& tile_region) {
    const CellMask liquid =
        tile_region.FindTiles(GetNamesParameter(promise, "liquids"));
    const Cell beneath = {spawn.x, spawn.y + 1};
    if (tile_region.walkable()[beneath] != 0 || liquid[beneath] != 0)
      verifier.ReportViolation(beneath,
                               "there is no solid ground beneath the spawn");
    for (Cell cell = spawn; cell.y >= top; --cell.y) {
      if (liquid[cell] != 0) {
        verifier.ReportViolation(cell, "the spawn is under a liquid");
        return;
      }
      if (tile_region.walkable()[cell] == 0) {
        verifier.ReportViolation(cell, "a solid tile is at or above the spawn");
        return;
      }
    }
  });
}

absl::Status CheckGrounded(const v1::Promise& promise, Verifier& verifier) {
  constexpr int64_t kMaxComponentMargin = 256;
  const std::vector<std::string> on = GetNamesParameter(promise, "on");
  return verifier.CheckWithGrowingMargin(
      verifier.area(), kMaxComponentMargin, [&](TileRegion& tile_region) {
        const Components tile_components = tile_region.LabelComponents(
            tile_region.FindTiles(GetNamesParameter(promise, "tiles")));
        const CellMask ground = tile_region.FindTiles(on);
        std::vector<bool> supported(tile_components.list.size());
        supported[0] = true;
        ForEachCell(tile_region.area(), [&](Cell cell) {
          if (supported[tile_components.labels[cell]]) return;
          const Cell beneath = {cell.x, cell.y + 1};
          if (tile_components.labels[beneath] != 0 ||
              tile_region.IsUnloaded(beneath))
            return;
          supported[tile_components.labels[cell]] =
              on.empty() ? tile_region.walkable()[beneath] == 0
                         : ground[beneath] != 0;
        });
        ForEachCell(verifier.area(), [&](Cell cell) {
          const int32_t component_index = tile_components.labels[cell];
          if (supported[component_index]) return;
          supported[component_index] = true;  // Report each component once.
          const std::string cause = "this tile has no ground beneath it";
          tile_components.list[component_index].reaches_outside
              ? verifier.ReportTentativeViolation(cell, cause)
              : verifier.ReportViolation(cell, cause);
        });
      });
}

absl::Status CheckHeld(const v1::Promise& promise, Verifier& verifier) {
  return verifier.CheckWithMargin(
      verifier.area(), 1, [&](TileRegion& tile_region) {
        const CellMask liquid =
            tile_region.FindTiles(GetNamesParameter(promise, "liquids"));
        const auto open = [&](Cell cell) {
          return tile_region.walkable()[cell] != 0 && liquid[cell] == 0;
        };
        ForEachCell(verifier.area(), [&](Cell cell) {
          if (liquid[cell] == 0) return;
          if (open({cell.x, cell.y + 1})) {
            verifier.ReportViolation(cell,
                                     "this liquid has nothing beneath it");
          } else if (open({cell.x - 1, cell.y}) || open({cell.x + 1, cell.y})) {
            verifier.ReportViolation(
                cell, "this liquid is not contained at its side");
          }
        });
      });
}

}  // namespace terrane::client
