#ifndef TERRANE_SERVER_MAPS_SEARCH_LOCATOR_H_
#define TERRANE_SERVER_MAPS_SEARCH_LOCATOR_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/graph/world_description.h"
#include "server/generator/grid/rect.h"
#include "server/maps/area_source.h"
#include "server/maps/search/search_target.h"

namespace terrane {

inline constexpr int32_t kDefaultSearchDistance = 4096;
inline constexpr int64_t kMaxSearchChunks = 100'000;

struct SearchQuery {
  SearchTarget target;
  Point origin;
  int32_t max_distance = kDefaultSearchDistance;
};

struct SearchResult {
  Point position;  // For an object, its tile nearest to the origin.
  uint64_t distance_squared = 0;
  std::optional<Object> object;
  int layer = 0;  // Set only if the result is a tile.
};

// Finds the nearest tile or object by Euclidean distance, incrementally. A tie
// goes to the smallest y, then the smallest x.
//
// It reads each chunk at most once, nearest first, until the next chunk is
// farther than the best result.
class Locator {
 public:
  // Rejects a query whose area spans more than kMaxSearchChunks. `description`
  // must outlive the locator.
  static absl::StatusOr<Locator> Create(const WorldDescription& description,
                                        AreaSource source, SearchQuery query);

  bool done() const;
  // Does about a millisecond of work. After InterruptedError(), another call
  // resumes the work. Do not call it again after any other error.
  absl::Status Step();
  // Final once done() is true. nullopt if there is no match within
  // `max_distance`.
  const std::optional<SearchResult>& nearest() const { return nearest_; }

 private:
  // The minimum squared distance to a chunk, then its y and x.
  using QueueEntry = std::tuple<uint64_t, int64_t, int64_t>;

  Locator(const WorldDescription& description, AreaSource source,
          SearchQuery query);

  Rect GetSearchedTiles(Point chunk) const;
  SearchResult FindNearestPoint(const Rect& tiles) const;
  uint64_t GetMaxDistanceSquared() const;
  void Enqueue(Point chunk);
  void EnqueueSuccessors(Point chunk);
  void UpdateNearest(const SearchResult& result);
  void ScanObjects();
  void ScanTiles(Point chunk, const SearchTarget::Tile& tile);

  const WorldDescription* description_;
  AreaSource source_;
  SearchQuery query_;
  Rect window_;  // The square of radius `max_distance`, clipped to the world.
  Point first_chunk_;
  std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>>
      queue_;
  Area area_;
  std::optional<SearchResult> nearest_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_SEARCH_LOCATOR_H_
