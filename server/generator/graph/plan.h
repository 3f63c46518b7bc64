#ifndef TERRANE_SERVER_GENERATOR_GRAPH_PLAN_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "server/generator/graph/area.h"
#include "server/generator/graph/digest.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/polyline.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// A precomputed structure that may span many chunks, such as a dungeon's floor
// plan. It is a pure function of its PlanKey, so it is cached and drawn into
// each rectangle that overlaps it.
struct Plan {
  std::vector<Bitmap> masks;
  std::vector<Object> objects;
  std::vector<Polyline> lines;

  size_t bytes() const {
    const auto allocation_size = [](size_t size) -> size_t {
      constexpr size_t kHeaderBytes = 16;
      return size == 0 ? 0 : size + kHeaderBytes;
    };
    size_t total = sizeof(Plan) +
                   allocation_size(masks.capacity() * sizeof(Bitmap)) +
                   allocation_size(objects.capacity() * sizeof(Object)) +
                   allocation_size(lines.capacity() * sizeof(Polyline));
    for (const Bitmap& mask : masks) total += allocation_size(mask.bytes());
    for (const Polyline& line : lines) total += allocation_size(line.bytes());
    return total;
  }
};

// Identifies a plan within a world.
struct PlanId {
  // The `region` of a global plan, which serves the entire world.
  static constexpr Point kGlobal = {INT64_MIN, INT64_MIN};

  bool is_global() const { return region.x == kGlobal.x; }

  uint64_t salt = 0;
  Point region;

  friend bool operator==(const PlanId&, const PlanId&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const PlanId& id) {
    return H::combine(std::move(state), id.salt, id.region);
  }
};

struct WorldKey {
  Digest digest;
  uint64_t seed = 0;

  friend bool operator==(const WorldKey&, const WorldKey&) = default;
};

struct PlanKey {
  WorldKey world;
  PlanId id;

  friend bool operator==(const PlanKey&, const PlanKey&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const PlanKey& key) {
    return H::combine(std::move(state), key.world.digest, key.world.seed,
                      key.id);
  }
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_PLAN_H_
