#ifndef TERRANE_SERVER_GENERATOR_STAGES_TRACK_TRACK_PLANNER_H_
#define TERRANE_SERVER_GENERATOR_STAGES_TRACK_TRACK_PLANNER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "server/generator/graph/plan.h"
#include "server/generator/grid/arena.h"
#include "server/generator/stages/track/safe_path.h"

namespace terrane {

struct ObstacleKind {
  bool is_multi_tile() const { return max_length > 1 || lanes > 1; }

  uint64_t salt = 0;
  size_t mask_index = 0;  // Index of the plan's mask for its tile.
  std::optional<int> object;
  int64_t min_length = 1;
  int64_t max_length = 1;
  int64_t lanes = 1;
  int64_t min_gap = 0;
  int64_t max_gap = 0;
  // Probabilities per column at the two ends of the ramp, with 16 fraction
  // bits.
  int32_t first_probability = 0;
  int32_t probability = 0;
  // The duration of the move that passes it, or 0 if there is none.
  int64_t move_columns = 0;
};

// The seed-independent parameters of a track.
struct TrackRules {
  // Returns the number of columns per plan.
  int64_t GetPlanWidth() const;
  // In the result, mask 0 has all obstacles, and the last mask has the safe
  // path.
  Plan MakePlan(Arena& arena, uint64_t key, int64_t index) const;

  SafePath safe_path;
  int64_t clearance = 0;
  int64_t ramp = 0;
  std::vector<ObstacleKind> kinds;  // In placement order.
  size_t mask_count = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_TRACK_TRACK_PLANNER_H_
