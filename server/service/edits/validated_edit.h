#ifndef TERRANE_SERVER_SERVICE_EDITS_VALIDATED_EDIT_H_
#define TERRANE_SERVER_SERVICE_EDITS_VALIDATED_EDIT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/generator/grid/rect.h"
#include "server/service/worlds/resolved_world.h"
#include "terrane/v1/edit_messages.pb.h"

namespace terrane {

// An edit whose layers, tiles and object kinds exist, and that is within the
// limits that do not depend on the world's content. It stays valid across
// UpdateWorld, which only adds to a recipe.
struct ValidatedEdit {
  struct Tile {
    size_t layer = 0;
    Point position;
    uint16_t id = 0;
    std::optional<uint32_t> expected_id;
  };

  size_t ComputeBytes() const;

  std::vector<Tile> tiles;
  std::vector<v1::ObjectEdit> objects;
  // The chunks that the request's coordinates touch. A modified object may
  // extend into others.
  std::vector<Point> chunks;
};

absl::StatusOr<ValidatedEdit> ValidateEdit(const ResolvedWorld& world,
                                           const v1::EditRequest& request);

// Returns the indexes in `edit.objects` of the edits of existing objects,
// grouped by the chunk that contains their `at`.
std::vector<std::pair<Point, std::vector<size_t>>> GroupExistingObjectsByChunk(
    const ResolvedWorld& world, const ValidatedEdit& edit);

// Appends to `chunks` the world's chunks that `tiles` overlaps, without
// duplicates. Fails above kMaxEditChunks.
absl::Status AddOverlappingChunks(const ResolvedWorld& world, const Rect& tiles,
                                  std::vector<Point>& chunks);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_VALIDATED_EDIT_H_
