#ifndef TERRANE_CLIENT_TOOLS_VERIFY_TRACK_MODEL_H_
#define TERRANE_CLIENT_TOOLS_VERIFY_TRACK_MODEL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/tools/verify/tile_region.h"

namespace terrane::client {

// A section of a runner track, reconstructed from its tiles and objects.
struct TrackModel {
  struct Kind {
    std::string name;
    int64_t min_gap = 0;
    int64_t max_gap = 0;
    int64_t min_length = 0;
    int64_t max_length = 0;
    int64_t lanes = 0;
    std::string pass;
    std::vector<v1::Area> obstacles;  // From left to right.
  };

  // `track` is the world's `track` promise.
  TrackModel(const v1::World& world, const v1::Promise& track,
             const TileRegion& tile_region);

  // Returns null if `cell` has no obstacle.
  const Kind* GetKindAt(Cell cell) const {
    return kind_at[cell] == 0 ? nullptr : &kinds[kind_at[cell] - 1];
  }

  // Searches all paths from column `first`, starting in `lane` or in any lane.
  // Returns the farthest column reached, or nullopt if a path passes column
  // `last`.
  std::optional<int64_t> FindDeadEnd(int64_t first, std::optional<int64_t> lane,
                                     int64_t last, bool on_coins) const;

  v1::Area area;
  int64_t switch_columns = 0;
  std::map<std::string, int64_t> move_columns;
  std::vector<Kind> kinds;
  Grid<uint8_t> kind_at;  // An index into `kinds`, plus one.
  CellMask blocked;       // Solid tiles that are not obstacles.
  CellMask coins;
  std::vector<Cell> mismatched_cells;  // Wrong tile, or overlapping objects.
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_VERIFY_TRACK_MODEL_H_
