#include "server/generator/stages/track/safe_path.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <span>

#include "server/generator/grid/hash.h"
#include "server/generator/grid/rect.h"

namespace terrane {
namespace {

// The path is divided into segments, each of which starts in a lane chosen by a
// hash. A segment has kSlotsPerSegment slots of at most one lane change each,
// enough to reach the next segment's lane from any lane.
constexpr int64_t kSlotsPerSegment = kMaxLanes;

// Returns `lane` or an adjacent lane, from which `goal` is reachable in
// `turns_left` lane changes.
int64_t ChooseNextLane(HashRng& rng, int64_t lane, int64_t lanes, int64_t goal,
                       int64_t turns_left) {
  constexpr int64_t kSteps[] = {-1, -1, 0, 1, 1};
  const int64_t step = kSteps[rng.NextInRange(0, std::ssize(kSteps) - 1)];
  for (const int64_t next : {lane + step, lane - step, lane}) {
    if (next >= 0 && next < lanes && std::abs(goal - next) <= turns_left)
      return next;
  }
  return goal > lane ? lane + 1 : lane - 1;
}

}  // namespace

void SafePath::Trace(uint64_t key, int64_t first,
                     std::span<LaneMask> columns) const {
  const int64_t range_end = first + std::ssize(columns);
  const auto mark = [&](int64_t from, int64_t to, int64_t lane) {
    for (int64_t x = std::max(from, first); x < std::min(to, range_end); ++x)
      columns[x - first] |= 1 << lane;
  };
  const auto first_lane_of_segment = [&](int64_t segment) {
    return segment == 0 ? first_lane()
                        : ReduceToRange(Hash(key, segment), lanes);
  };
  std::ranges::fill(columns, 0);
  mark(0, start, first_lane());

  const int64_t slot_columns = straight + switch_columns;
  const int64_t segment_columns = slot_columns * kSlotsPerSegment;
  for (int64_t segment = std::max<int64_t>(first - start, 0) / segment_columns;
       start + (segment * segment_columns) < range_end; ++segment) {
    HashRng rng(Hash(~key, segment));
    int64_t lane = first_lane_of_segment(segment);
    const int64_t goal = first_lane_of_segment(segment + 1);
    for (int64_t slot = 0; slot < kSlotsPerSegment; ++slot) {
      const int64_t x =
          start + (segment * segment_columns) + (slot * slot_columns);
      const int64_t next =
          ChooseNextLane(rng, lane, lanes, goal, kSlotsPerSegment - 1 - slot);
      const int64_t turn = x + rng.NextInRange(1, straight);
      // The track must not end during a lane change.
      if (turn + switch_columns >= end) {
        mark(x, end, lane);
        return;
      }
      mark(x, turn + switch_columns, lane);
      mark(turn, x + slot_columns, next);
      lane = next;
    }
  }
}

}  // namespace terrane
