#ifndef TERRANE_SERVER_GENERATOR_GRAPH_WORLD_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_WORLD_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/generator/graph/area.h"
#include "server/generator/graph/digest.h"
#include "server/generator/graph/plan_cache.h"
#include "server/generator/graph/world_description.h"
#include "server/generator/grid/rect.h"

namespace terrane {

struct Program;

// Converts to an absl::Status, but may be discarded without a compiler warning.
// That is safe with a preset, on a thread that has no WorkMonitor.
class GenerateStatus {
 public:
  explicit GenerateStatus(absl::Status status) : status_(std::move(status)) {}

  bool ok() const { return status_.ok(); }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator absl::Status() const { return status_; }

 private:
  absl::Status status_;
};

// A compiled recipe and a seed. Immutable, thread-safe and cheap to copy.
//
// The methods that generate return RESOURCE_EXHAUSTED for a chunk that exceeds
// the work budget (see docs/recipes.md), and CANCELLED if the thread's
// WorkMonitor interrupts them. Their output is then unspecified.
class World {
 public:
  World(std::shared_ptr<const Program> program, uint64_t seed,
        std::shared_ptr<PlanCache> plans);

  // Returns a world with the same recipe and settings, without recompiling.
  World WithSeed(uint64_t seed) const { return {program_, seed, plans_}; }

  const WorldDescription& description() const;
  const std::shared_ptr<const Program>& program() const { return program_; }
  uint64_t seed() const { return seed_; }
  // A hash of the recipe and its settings. It excludes the seed.
  uint64_t fingerprint() const;
  // Identifies the recipe and its settings within this process. Use it as a
  // key: a caller who chooses the settings can make two fingerprints collide.
  const Digest& digest() const;
  // The approximate memory that this world keeps alive, excluding plans.
  size_t bytes() const;

  // Generates any `rect` into `area`. Reuse one Area to avoid allocations.
  GenerateStatus Generate(const Rect& rect, Area& area,
                          const AreaSelection& selection = {}) const;
  // Generates `first` into areas[0], and the adjacent equal-sized rectangles to
  // its right into the other elements. This is faster than separate calls,
  // because neighbors share their margins.
  absl::Status GenerateRow(const Rect& first, std::span<Area> areas,
                           const AreaSelection& selection = {}) const;

  // Returns the spawn point, or NOT_FOUND with the reason. It may run a search,
  // which can be slow.
  absl::StatusOr<Point> FindSpawn() const;

  // Returns a stage's output as row-major gray levels, one byte per tile.
  absl::StatusOr<std::vector<uint8_t>> InspectStage(std::string_view stage,
                                                    const Rect& rect) const;

 private:
  std::shared_ptr<const Program> program_;
  uint64_t seed_;
  std::shared_ptr<PlanCache> plans_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_WORLD_H_
