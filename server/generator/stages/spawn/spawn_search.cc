#include "server/generator/stages/spawn/spawn_search.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "server/generator/grid/connected_components.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/mask_ops.h"

namespace terrane {
namespace {

constexpr int64_t kWindowSize = 64;

// Returns a sort key that orders tiles by distance from `origin`. Distinct
// tiles never tie.
auto GetSortKey(Point tile, Point origin) {
  const int64_t dx = tile.x - origin.x;
  const int64_t dy = tile.y - origin.y;
  return std::tuple((dx * dx) + (dy * dy), dy, dx);
}

// Returns the windows at Chebyshev distance `ring * stride` from `origin`,
// nearest first.
std::vector<Rect> GetRingWindows(Point origin, int64_t ring, int64_t stride) {
  std::vector<Rect> windows;
  for (int64_t j = -ring; j <= ring; ++j) {
    const int64_t step = j == -ring || j == ring ? 1 : 2 * ring;
    for (int64_t i = -ring; i <= ring; i += step) {
      windows.push_back({origin.x + (i * stride) - (kWindowSize / 2),
                         origin.y + (j * stride) - (kWindowSize / 2),
                         kWindowSize, kWindowSize});
    }
  }
  WorkMeter::Charge(128 * std::ssize(windows));
  std::ranges::sort(windows, {}, [&](const Rect& window) {
    return GetSortKey(window.center(), origin);
  });
  return windows;
}

class SpawnSearcher {
 public:
  SpawnSearcher(const SpawnSearch& search, Evaluation& evaluation, uint64_t key)
      : search_(search), in_(evaluation), key_(key) {}

  bool exhausted() const { return attempts_ >= SpawnSearch::kMaxAttempts; }

  std::vector<Point> TryWindow(const Rect& window) {
    const Arena::Scope scope(in_.arena());
    const Mask suitable = in_.EvaluateMask(search_.suitable, window);
    while (!exhausted()) {
      const std::optional<Point> start = FindNearest(suitable, window);
      if (!start) break;
      ++attempts_;
      if (std::vector<Point> positions = TryCandidate(*start);
          !positions.empty())
        return positions;
    }
    return {};
  }

 private:
  Mask RemoveRejected(const Mask& mask, const Rect& window) {
    const MutableMask rejected =
        MutableMask::AllocateZeroed(in_.arena(), window);
    for (const Bitmap& tiles : rejected_) rejected.Draw(tiles.mask());
    return AndNot(in_.arena(), window, mask, rejected.mask());
  }

  std::optional<Point> FindNearest(const Mask& mask, const Rect& window) {
    std::optional<Point> best;
    if (mask.empty()) return best;
    WorkMeter::Charge(4 * window.width * window.height);
    RemoveRejected(mask, window).ForEach(window, [&](Point tile) {
      if (!best ||
          GetSortKey(tile, search_.origin) < GetSortKey(*best, search_.origin))
        best = tile;
    });
    return best;
  }

  std::vector<Point> TryCandidate(Point start) {
    if (search_.min_region_size > 0 && !HasLargeRegion(start)) return {};
    std::vector<Point> positions = {start};
    for (const SpawnSearch::NearbyPlacement& item : search_.nearby_items) {
      const std::optional<Point> position = PlaceNearbyItem(item, positions);
      if (!position) {
        Bitmap& neighborhood =
            rejected_.emplace_back(Rect::FromPoint(start).Expand(2));
        neighborhood.mutable_mask().Fill(neighborhood.rect());
        return {};
      }
      positions.push_back(*position);
    }
    return positions;
  }

  // Measures the walkable component of `start` within a square of about three
  // times the required area.
  bool HasLargeRegion(Point start) {
    const int64_t required =
        search_.min_region_size + std::ssize(search_.nearby_items);
    int64_t radius = 16;
    while (4 * radius * radius < 3 * required) radius += 16;
    const Rect square = {start.x - radius, start.y - radius, 2 * radius,
                         2 * radius};
    Bitmap region = FindComponentAt(
        in_.EvaluateToBitmaps(search_.walkable, square)[0].mask(), start);
    if (region.mask().Count(square) >= required) return true;
    region.mutable_mask().Set(start);
    rejected_.push_back(std::move(region));
    return false;
  }

  // `positions` has the spawn and the items placed so far.
  std::optional<Point> PlaceNearbyItem(const SpawnSearch::NearbyPlacement& item,
                                       const std::vector<Point>& positions) {
    Arena& arena = in_.arena();
    const Arena::Scope scope(arena);
    const Point start = positions[0];
    const Rect range = Rect::FromPoint(start).Expand(item.max_steps);
    const Rect input_rect = range.Expand(item.max_steps + 1);
    const MutableMask open = MutableMask::AllocateZeroed(arena, input_rect);
    const MutableMask allowed = MutableMask::AllocateZeroed(arena, range);
    const MutableMask source = MutableMask::AllocateZeroed(arena, input_rect);
    open.Draw(in_.EvaluateMask(search_.walkable, range.Expand(1)),
              range.Expand(1));
    allowed.Draw(in_.EvaluateMask(search_.unoccupied, range), range);
    allowed.Fill(Rect::FromPoint(start).Expand(search_.clearance), false);
    source.Set(start);
    for (size_t i = 1; i < positions.size(); ++i) {
      // Keep items nonadjacent, so that each one's simple point test stays
      // valid.
      allowed.Fill(Rect::FromPoint(positions[i]).Expand(1), false);
      if (search_.nearby_items[i - 1].solid)
        open.Fill(Rect::FromPoint(positions[i]), false);
    }
    const auto within = [&](int64_t steps) {
      return FloodFillBounded(arena, range, source.mask(), open.mask(), steps);
    };
    Mask candidates = AndNot(arena, range, within(item.max_steps),
                             within(item.min_steps - 1));
    candidates = And(arena, range, candidates, allowed.mask());
    if (item.solid) {
      candidates =
          And(arena, range, candidates,
              FindSimplePoints(arena, range,
                               Not(arena, range.Expand(1), open.mask())));
    }
    std::optional<Point> best;
    WorkMeter::Charge(4 * range.width * range.height);
    const uint64_t key = Hash(key_, std::ssize(positions));
    candidates.ForEach(range, [&](Point tile) {
      if (!best || Hash(key, tile) > Hash(key, *best)) best = tile;
    });
    return best;
  }

  const SpawnSearch& search_;
  Evaluation& in_;
  uint64_t key_;
  int attempts_ = 0;
  std::vector<Bitmap> rejected_;
};

}  // namespace

std::vector<Point> SpawnSearch::Run(Evaluation& evaluation,
                                    uint64_t key) const {
  SpawnSearcher searcher(*this, evaluation, key);
  const int64_t max_distance =
      std::max({origin.x - area.x, area.right() - origin.x, origin.y - area.y,
                area.bottom() - origin.y});
  // Search nearby first, then with a long stride to cross an ocean quickly,
  // then exhaustively.
  struct SearchPass {
    int64_t stride;
    int64_t first_ring;
    int64_t last_ring;
  };
  const int64_t rings = (max_distance / kWindowSize) + 1;
  for (const SearchPass pass : {SearchPass{kWindowSize, 0, 2},
                                SearchPass{5 * kWindowSize, 1, rings / 5},
                                SearchPass{kWindowSize, 3, rings}}) {
    for (int64_t ring = pass.first_ring; ring <= pass.last_ring; ++ring) {
      for (const Rect& unclipped : GetRingWindows(origin, ring, pass.stride)) {
        const Rect window = unclipped.Intersect(area);
        if (window.empty()) continue;
        std::vector<Point> positions = searcher.TryWindow(window);
        if (!positions.empty() || searcher.exhausted()) return positions;
      }
    }
  }
  return {};
}

}  // namespace terrane
