#include "server/generator/stages/track/track_planner.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/graph/world_description.h"
#include "server/generator/grid/hash.h"

// Each obstacle's position depends on the previous one, which is an unbounded
// dependency chain. To break it, a short span around each border between plans
// (a seam) is filled first, using only the safe path, so that both plans
// compute the same seam. Each plan then fills the columns between its two
// seams.

namespace terrane {
namespace {

// Returns the maximum distance from its first column at which an obstacle can
// affect another.
int64_t ComputeInfluenceRange(const TrackRules& rules) {
  int64_t max_extent = 0;
  for (const ObstacleKind& kind : rules.kinds)
    max_extent = std::max(max_extent, kind.max_length + kind.move_columns);
  return max_extent + rules.clearance + 1;
}

// After a seam is filled, more obstacles fit only within `max_gap` +
// `max_length` columns of its ends. This width keeps those columns outside the
// other plan's influence.
int64_t ComputeSeamRadius(const TrackRules& rules) {
  int64_t max_extent = 0;
  for (const ObstacleKind& kind : rules.kinds)
    max_extent = std::max(max_extent, kind.max_gap + kind.max_length);
  return max_extent + ComputeInfluenceRange(rules) + 1;
}

// A half-open range of columns.
struct ColumnRange {
  int64_t start = 0;
  int64_t end = 0;
};

class TrackPlanner {
 public:
  TrackPlanner(const TrackRules& rules, Arena& arena, uint64_t key,
               const Rect& rect)
      : rules_(rules),
        key_(key),
        rect_(rect),
        influence_range_(ComputeInfluenceRange(rules)),
        seam_radius_(ComputeSeamRadius(rules)),
        origin_(rect.x - seam_radius_ - influence_range_) {
    const size_t count = rect.width + (2 * (rect.x - origin_));
    safe_path_ = {arena.Allocate<LaneMask>(count), count};
    blocked_ = {arena.Allocate<LaneMask>(count), count};
    busy_ = {arena.Allocate<bool>(count), count};
    WorkMeter::Charge(8 * static_cast<int64_t>(count));
    rules.safe_path.Trace(key, origin_, safe_path_);
    for (size_t i = 0; i < count; ++i) {
      const int64_t x = origin_ + static_cast<int64_t>(i);
      const bool open = x >= rules.safe_path.start &&
                        x < rules.safe_path.end - rules.clearance;
      blocked_[i] = open ? 0 : UINT16_MAX;
      busy_[i] =
          safe_path_[i] == 0 || (safe_path_[i] & (safe_path_[i] - 1)) != 0;
    }
    plan_.masks.assign(rules.mask_count, Bitmap(rect));
  }

  Plan Run() && {
    absl::InlinedVector<ColumnRange, 8> gaps;
    for (const ObstacleKind& kind : rules_.kinds) {
      const std::optional<ColumnRange> left = FillSeam(kind, rect_.x);
      const std::optional<ColumnRange> right = FillSeam(kind, rect_.right());
      gaps.push_back({left ? left->end : origin_ - kind.max_gap,
                      right ? right->start : INT64_MAX});
    }
    for (size_t i = 0; i < gaps.size(); ++i) {
      HashRng rng(Hash(~key_ ^ rules_.kinds[i].salt, rect_.x));
      FillGap(rules_.kinds[i], rng, gaps[i],
              {rect_.x + influence_range_, rect_.right() - influence_range_});
    }
    const MutableMask target = plan_.masks.back().mutable_mask();
    for (int64_t x = rect_.x; x < rect_.right(); ++x) {
      for (LaneMask lanes = safe_path_[x - origin_]; lanes != 0;
           lanes &= lanes - 1)
        target.Set({x, std::countr_zero(lanes)});
    }
    return std::move(plan_);
  }

 private:
  std::optional<ColumnRange> FillSeam(const ObstacleKind& kind,
                                      int64_t middle) {
    const ColumnRange seam = {middle - seam_radius_, middle + seam_radius_};
    HashRng rng(Hash(key_ ^ kind.salt, middle));
    // Assume a previous obstacle at a random distance, so that seams are not
    // visible.
    const int64_t before = seam.start - rng.NextInRange(0, kind.max_gap);
    return FillGap(kind, rng, {before, seam.end + kind.min_gap}, seam);
  }

  // Fills `gap`, the columns between two obstacles of `kind`, with obstacles
  // that start in `allowed`, and returns their span. Afterward, no obstacle
  // fits into any gap that exceeds `max_gap`.
  std::optional<ColumnRange> FillGap(const ObstacleKind& kind, HashRng& rng,
                                     ColumnRange gap, ColumnRange allowed) {
    const int64_t limit = gap.end - kind.min_gap;
    const int64_t last = std::min(allowed.end - 1, limit - kind.min_length);
    gap.start = std::max(gap.start, rules_.safe_path.start - kind.min_gap);
    std::optional<ColumnRange> placed;
    while (true) {
      const int64_t first = std::max(gap.start + kind.min_gap, allowed.start);
      const int64_t deadline = gap.start + kind.max_gap;
      std::optional<Rect> placement =
          PlaceRandomly(kind, rng, first, std::min(deadline - 1, last));
      if (!placement && deadline < gap.end)
        placement = PlaceNearDeadline(kind, rng, first, deadline, last);
      if (!placement) return placed;
      ExtendObstacle(kind, rng, limit, *placement);
      AddObstacle(kind, *placement);
      gap.start = placement->right();
      placed = {placed ? placed->start : placement->x, placement->right()};
    }
  }

  std::optional<Rect> PlaceRandomly(const ObstacleKind& kind, HashRng& rng,
                                    int64_t first, int64_t last) const {
    const int32_t probability = GetProbability(kind, first);
    std::optional<Rect> placement;
    int64_t x = first;
    for (; x <= last && !placement; ++x) {
      if (rng.NextBool(probability)) placement = TryPlaceAt(kind, rng, x);
    }
    WorkMeter::Charge(32 + (4 * (x - first)));
    return placement;
  }

  // Returns the last valid placement at or before `deadline`, or else the first
  // one after it.
  std::optional<Rect> PlaceNearDeadline(const ObstacleKind& kind, HashRng& rng,
                                        int64_t first, int64_t deadline,
                                        int64_t last) const {
    for (int64_t x = std::min(deadline, last); x >= first; --x) {
      if (const auto placement = TryPlaceAt(kind, rng, x)) return placement;
    }
    for (int64_t x = std::max(deadline + 1, first); x <= last; ++x) {
      if (const auto placement = TryPlaceAt(kind, rng, x)) return placement;
    }
    return std::nullopt;
  }

  int32_t GetProbability(const ObstacleKind& kind, int64_t x) const {
    if (x >= rules_.ramp) return kind.probability;
    return static_cast<int32_t>(kind.first_probability +
                                ((kind.probability - kind.first_probability) *
                                 std::max<int64_t>(x, 0) / rules_.ramp));
  }

  // Returns an obstacle of `min_length` at column `x`, in random available
  // lanes.
  std::optional<Rect> TryPlaceAt(const ObstacleKind& kind, HashRng& rng,
                                 int64_t x) const {
    uint32_t open = GetAvailableLanes(kind, x, kind.min_length);
    for (int64_t lane = 1; lane < kind.lanes; ++lane) open &= open >> 1;
    if (open == 0) return std::nullopt;
    for (int64_t skip = ReduceToRange(rng.Next(), std::popcount(open));
         skip > 0; --skip)
      open &= open - 1;
    return Rect{x, std::countr_zero(open), kind.min_length, kind.lanes};
  }

  void ExtendObstacle(const ObstacleKind& kind, HashRng& rng, int64_t limit,
                      Rect& placement) const {
    if (kind.max_length == kind.min_length) return;
    const LaneMask lanes = GetLaneMask(placement);
    placement.width = std::min(
        rng.NextInRange(kind.min_length, kind.max_length), limit - placement.x);
    while ((GetAvailableLanes(kind, placement.x, placement.width) & lanes) !=
           lanes)
      --placement.width;
  }

  uint32_t GetAvailableLanes(const ObstacleKind& kind, int64_t x,
                             int64_t length) const {
    WorkMeter::Charge(8 + length + kind.move_columns);
    uint32_t blocked = 0;
    uint32_t safe_path = 0;
    for (int64_t i = x - origin_; i < x - origin_ + length; ++i) {
      blocked |= blocked_[i];
      safe_path |= safe_path_[i];
    }
    const uint32_t open = ~blocked & MakeLowBitMask(rules_.safe_path.lanes);
    if ((open & safe_path) == 0 || FindMoveStart(kind, x, length)) return open;
    return open & ~safe_path;
  }

  // Returns the column at which a player on the safe path starts the move that
  // passes an obstacle. The obstacle is centered in the move, and there must be
  // one column without a move on each side.
  std::optional<int64_t> FindMoveStart(const ObstacleKind& kind, int64_t x,
                                       int64_t length) const {
    if (length > kind.move_columns) return std::nullopt;
    const int64_t start = x - ((kind.move_columns - length + 1) / 2);
    bool busy = false;
    for (int64_t i = start - 1; i <= start + kind.move_columns; ++i)
      busy |= busy_[i - origin_];
    return busy ? std::nullopt : std::optional(start);
  }

  void AddObstacle(const ObstacleKind& kind, const Rect& placement) {
    const LaneMask lanes = GetLaneMask(placement);
    if ((safe_path_[placement.x - origin_] & lanes) != 0) {
      std::fill_n(
          &busy_[*FindMoveStart(kind, placement.x, placement.width) - origin_],
          kind.move_columns, true);
    }
    for (int64_t x = placement.x - rules_.clearance;
         x < placement.right() + rules_.clearance; ++x)
      blocked_[x - origin_] |= lanes;

    const Rect clipped = placement.Intersect(rect_);
    if (clipped.empty()) return;
    for (int64_t y = clipped.y; y < clipped.bottom(); ++y) {
      for (int64_t x = clipped.x; x < clipped.right(); ++x) {
        plan_.masks[0].mutable_mask().Set({x, y});
        plan_.masks[kind.mask_index].mutable_mask().Set({x, y});
      }
    }
    if (kind.object) {
      plan_.objects.push_back(
          {MakeObjectId(kind.salt, {placement.x, placement.y}, 0), *kind.object,
           placement});
    }
  }

  static LaneMask GetLaneMask(const Rect& placement) {
    return MakeLowBitMask(placement.height) << placement.y;
  }

  const TrackRules& rules_;
  uint64_t key_;
  Rect rect_;
  int64_t influence_range_;
  int64_t seam_radius_;
  int64_t origin_;  // The column at index 0 of the three spans.
  std::span<LaneMask> safe_path_;
  std::span<LaneMask> blocked_;  // Unavailable to obstacles.
  std::span<bool> busy_;         // The player is in a move or lane change.
  Plan plan_;
};

}  // namespace

int64_t TrackRules::GetPlanWidth() const {
  // At most a quarter of the columns are then computed twice.
  return kChunkSize * CeilDiv(8 * ComputeSeamRadius(*this), kChunkSize);
}

Plan TrackRules::MakePlan(Arena& arena, uint64_t key, int64_t index) const {
  const int64_t columns = GetPlanWidth();
  return TrackPlanner(*this, arena, key,
                      {index * columns, 0, columns, safe_path.lanes})
      .Run();
}

}  // namespace terrane
