#ifndef TERRANE_SERVER_GENERATOR_STAGES_SPAWN_SPAWN_SEARCH_H_
#define TERRANE_SERVER_GENERATOR_STAGES_SPAWN_SPAWN_SEARCH_H_

#include <cstdint>
#include <vector>

#include "server/generator/compiler/param_reader.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/graph.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Shared by the spawn stage and the safe_spawn promise.
inline constexpr Param kSpawnClearance = {
    "clearance",
    Param::Type::kInteger,
    "1",
    "The number of walkable tiles on every side: 1 requires an open 3 x 3 "
    "square.",
    0,
    16};

// A bounded search for a spawn point and for the positions of nearby items.
struct SpawnSearch {
  static constexpr int kMaxAttempts = 64;

  struct NearbyPlacement {
    int64_t min_steps = 0;
    int64_t max_steps = 0;
    bool solid = false;
  };

  // Returns the spawn followed by one position per element of `nearby_items`,
  // or an empty vector if the search fails.
  std::vector<Point> Run(Evaluation& evaluation, uint64_t key) const;

  Rect area;           // Bounds the spawn.
  Point origin;        // Center of the search.
  MaskQuery suitable;  // Valid spawn tiles.
  MaskQuery walkable;
  MaskQuery unoccupied;  // Valid tiles for nearby items.
  int64_t clearance = 0;
  int64_t min_region_size = 0;
  std::vector<NearbyPlacement> nearby_items;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_SPAWN_SPAWN_SEARCH_H_
