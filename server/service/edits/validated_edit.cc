#include "server/service/edits/validated_edit.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/service/limits.h"
#include "server/service/worlds/proto_geometry.h"

namespace terrane {
namespace {

absl::Status CheckInsideWorld(const WorldDescription& description,
                              const Rect& tiles) {
  const Rect& bounds = description.bounds;
  if (bounds.Contains(tiles)) return absl::OkStatus();
  return absl::OutOfRangeError(Format(
      "{}x{} at {},{} is not inside the world, whose tiles run from {},{} to "
      "{},{}",
      tiles.width, tiles.height, tiles.x, tiles.y, bounds.x, bounds.y,
      bounds.right() - 1, bounds.bottom() - 1));
}

// Returns the index of the layer or object kind named `name`.
template <typename Named>
absl::StatusOr<size_t> FindIndexByName(std::string_view category,
                                       const std::string& name,
                                       const std::vector<Named>& candidates) {
  const auto found = std::ranges::find(candidates, name, &Named::name);
  if (found != candidates.end()) return found - candidates.begin();
  return absl::InvalidArgumentError(
      FormatUnknownName(category, name,
                        candidates | std::views::transform(&Named::name) |
                            std::ranges::to<std::vector>()));
}

absl::Status AddTileEdit(const ResolvedWorld& world, const v1::TileEdit& tile,
                         ValidatedEdit& edit) {
  const WorldDescription& description = world.description();
  TERRANE_ASSIGN_OR_RETURN(
      const size_t layer,
      FindIndexByName("layer", tile.layer(), description.layers));
  if (!std::ranges::binary_search(description.layers[layer].tiles, tile.tile(),
                                  {}, &TileKind::id)) {
    return absl::InvalidArgumentError(
        Format("the layer \"{}\" has no tile {}; DescribeWorld lists its tiles",
               tile.layer(), tile.tile()));
  }
  const Point position = {tile.x(), tile.y()};
  TERRANE_RETURN_IF_ERROR(
      CheckInsideWorld(description, Rect::FromPoint(position)));
  edit.tiles.push_back({layer, position, static_cast<uint16_t>(tile.tile())});
  if (tile.has_expect()) edit.tiles.back().expected_id = tile.expect();
  return AddOverlappingChunks(world, Rect::FromPoint(position), edit.chunks);
}

absl::Status CheckObjectFields(const v1::ObjectEdit& object) {
  const bool sets_field =
      object.has_kind() || object.has_area() || object.has_data();
  std::string error;
  if (object.id() != 0) {
    if (!object.has_at()) error = "with an id, give `at`: a tile it covers";
    if (object.remove() == sets_field)
      error = "either remove the object, or set its kind, area or data";
  } else if (object.remove() || object.has_expect()) {
    error = "`remove` and `expect` need the object's id";
  } else if (!object.has_kind() || !object.has_area()) {
    error = "a new object needs a kind and an area";
  }
  if (object.has_area() && ToRect(object.area()).empty())
    error = "the area's width and height must be at least 1";
  return error.empty() ? absl::OkStatus() : absl::InvalidArgumentError(error);
}

absl::Status AddObjectEdit(const ResolvedWorld& world,
                           const v1::ObjectEdit& object, ValidatedEdit& edit) {
  const WorldDescription& description = world.description();
  TERRANE_RETURN_IF_ERROR(CheckObjectFields(object));
  TERRANE_RETURN_IF_ERROR(CheckRange(
      "the length of data", std::ssize(object.data()), 0, kMaxObjectDataBytes));
  if (object.has_kind()) {
    TERRANE_RETURN_IF_ERROR(
        FindIndexByName("kind", object.kind(), description.object_kinds)
            .status());
  }
  const auto add_area = [&](const Rect& tiles) {
    TERRANE_RETURN_IF_ERROR(CheckInsideWorld(description, tiles));
    return AddOverlappingChunks(world, tiles, edit.chunks);
  };
  if (object.has_area())
    TERRANE_RETURN_IF_ERROR(add_area(ToRect(object.area())));
  if (object.id() != 0)
    TERRANE_RETURN_IF_ERROR(add_area(Rect::FromPoint(ToPoint(object.at()))));
  edit.objects.push_back(object);
  return absl::OkStatus();
}

// Applies `add` to each element of `list`, and prefixes an error with
// "field[index]: ".
absl::Status AddEach(std::string_view field, const auto& list, auto add,
                     const ResolvedWorld& world, ValidatedEdit& edit) {
  for (int i = 0; i < list.size(); ++i) {
    const absl::Status status = add(world, list[i], edit);
    if (status.ok()) continue;
    return {status.code(), Format("{}[{}]: {}", field, i, status.message())};
  }
  return absl::OkStatus();
}

}  // namespace

size_t ValidatedEdit::ComputeBytes() const {
  size_t bytes =
      (tiles.capacity() * sizeof(Tile)) + (chunks.capacity() * sizeof(Point));
  for (const v1::ObjectEdit& object : objects) bytes += object.SpaceUsedLong();
  return bytes;
}

absl::StatusOr<ValidatedEdit> ValidateEdit(const ResolvedWorld& world,
                                           const v1::EditRequest& request) {
  if (request.tiles().empty() && request.objects().empty())
    return absl::InvalidArgumentError("the edit has no tiles and no objects");
  TERRANE_RETURN_IF_ERROR(CheckRange("the number of tiles",
                                     request.tiles_size(), 0, kMaxEditTiles));
  TERRANE_RETURN_IF_ERROR(CheckRange(
      "the number of objects", request.objects_size(), 0, kMaxEditObjects));
  TERRANE_RETURN_IF_ERROR(CheckRange("the length of request_id",
                                     std::ssize(request.request_id()), 0,
                                     kMaxRequestIdBytes));
  ValidatedEdit edit;
  edit.tiles.reserve(request.tiles_size());
  edit.objects.reserve(request.objects_size());
  TERRANE_RETURN_IF_ERROR(
      AddEach("tiles", request.tiles(), AddTileEdit, world, edit));
  TERRANE_RETURN_IF_ERROR(
      AddEach("objects", request.objects(), AddObjectEdit, world, edit));
  return edit;
}

std::vector<std::pair<Point, std::vector<size_t>>> GroupExistingObjectsByChunk(
    const ResolvedWorld& world, const ValidatedEdit& edit) {
  using Group = std::pair<Point, std::vector<size_t>>;
  std::vector<Group> groups;
  for (size_t index = 0; index < edit.objects.size(); ++index) {
    const v1::ObjectEdit& object = edit.objects[index];
    if (object.id() == 0) continue;
    const Point chunk = world.GetContainingChunk(ToPoint(object.at()));
    auto group = std::ranges::find(groups, chunk, &Group::first);
    if (group == groups.end()) group = groups.insert(group, {chunk, {}});
    group->second.push_back(index);
  }
  return groups;
}

absl::Status AddOverlappingChunks(const ResolvedWorld& world, const Rect& tiles,
                                  std::vector<Point>& chunks) {
  const Rect overlapping =
      world.GetOverlappingChunks(tiles).Intersect(world.chunk_bounds());
  if (overlapping.empty()) return absl::OkStatus();
  const auto make_limit_error = [] {
    return absl::InvalidArgumentError(Format(
        "the edit touches more than the limit of {} chunks", kMaxEditChunks));
  };
  const int64_t count = overlapping.width * overlapping.height;
  if (std::cmp_greater(count, kMaxEditChunks)) return make_limit_error();
  // This runs on a transport thread, so it takes one pass over `chunks`.
  std::array<bool, kMaxEditChunks> is_listed = {};  // In row-major order.
  for (const Point chunk : chunks) {
    if (!overlapping.Contains(chunk)) continue;
    if (count == 1) return absl::OkStatus();
    is_listed[((chunk.y - overlapping.y) * overlapping.width) + chunk.x -
              overlapping.x] = true;
  }
  for (int64_t index = 0; index < count; ++index) {
    if (is_listed[index]) continue;
    if (chunks.size() == kMaxEditChunks) return make_limit_error();
    chunks.push_back({overlapping.x + (index % overlapping.width),
                      overlapping.y + (index / overlapping.width)});
  }
  return absl::OkStatus();
}

}  // namespace terrane
