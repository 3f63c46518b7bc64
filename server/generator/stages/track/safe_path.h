#ifndef TERRANE_SERVER_GENERATOR_STAGES_TRACK_SAFE_PATH_H_
#define TERRANE_SERVER_GENERATOR_STAGES_TRACK_SAFE_PATH_H_

#include <cstdint>
#include <span>

namespace terrane {

// One bit per lane. Bit 0 is the top lane.
using LaneMask = uint16_t;
inline constexpr int kMaxLanes = 16;

// A path along the track that obstacles must leave passable; recipes call it
// the trail. Any range of columns can be computed independently.
struct SafePath {
  int64_t first_lane() const { return lanes / 2; }

  // Writes the lanes that the player occupies in each column from `first` on. A
  // lane change occupies two lanes, and is preceded and followed by a
  // single-lane column.
  void Trace(uint64_t key, int64_t first, std::span<LaneMask> columns) const;

  int64_t lanes = 0;
  int64_t start = 0;  // The first column that may differ from column 0.
  int64_t end = 0;    // One past the track's last column.
  int64_t switch_columns = 0;
  int64_t straight = 0;  // Straight columns per possible lane change.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_TRACK_SAFE_PATH_H_
