#include "server/service/worlds/edited_area_source.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "server/base/work_monitor.h"
#include "server/generator/graph/tile_layout.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/stored_chunk.h"

namespace terrane {
namespace {

// Replaces the tiles and objects of `area`, which covers `rect`, with those of
// `chunk` where the two overlap.
absl::Status OverlayChunk(const WorldDescription& description,
                          const v1::Chunk& chunk, const Rect& rect,
                          Area& area) {
  const Rect chunk_rect = description.GetChunkRect(chunk.x(), chunk.y());
  const Rect overlap = chunk_rect.Intersect(rect);
  for (size_t layer = 0; layer < description.layers.size(); ++layer) {
    for (Point position = {overlap.x, overlap.y}; position.y < overlap.bottom();
         ++position.y) {
      std::memcpy(
          &area.tiles[GetTileOffset(description, rect, layer, position)],
          &chunk.tiles()[GetTileOffset(description, chunk_rect, layer,
                                       position)],
          overlap.width * description.layers[layer].bytes_per_tile);
    }
  }
  // `chunk` lists every object that overlaps it, unclipped, so it supersedes
  // the generated ones.
  std::erase_if(area.objects, [&](const Object& object) {
    return object.rect.Overlaps(chunk_rect);
  });
  const std::vector<ObjectKind>& kinds = description.object_kinds;
  for (const v1::Object& object : chunk.objects()) {
    if (!ToRect(object).Overlaps(rect)) continue;
    const auto kind =
        std::ranges::find(kinds, object.kind(), &ObjectKind::name);
    if (kind == kinds.end()) return RecipeUpdatedError();
    area.objects.push_back(
        {object.id(), static_cast<int>(kind - kinds.begin()), ToRect(object)});
  }
  std::ranges::sort(area.objects, {}, &Object::id);
  return absl::OkStatus();
}

}  // namespace

AreaSource MakeEditedAreaSource(WorldPtr world, AreaSelection selection) {
  AreaSource generated =
      MakeGeneratorAreaSource(world->generator(), std::move(selection));
  if (world->saved() == nullptr) return generated;
  return [world = std::move(world), generated = std::move(generated)](
             const Rect& rect, Area& area) {
    TERRANE_RETURN_IF_ERROR(generated(rect, area));
    const Rect chunks =
        world->GetOverlappingChunks(rect).Intersect(world->chunk_bounds());
    for (int64_t y = chunks.y; y < chunks.bottom(); ++y) {
      for (int64_t x = chunks.x; x < chunks.right(); ++x) {
        if (world->saved()->GetChunkRevision({x, y}) == 0) continue;
        if (!WorkMonitor::PassCheckpoint()) return InterruptedError();
        TERRANE_ASSIGN_OR_RETURN(const std::string stored,
                                 world->saved()->ReadChunk({x, y}));
        TERRANE_ASSIGN_OR_RETURN(const v1::Chunk chunk,
                                 DecodeStoredChunk(world->generator(), stored));
        TERRANE_RETURN_IF_ERROR(
            OverlayChunk(world->description(), chunk, rect, area));
      }
    }
    return absl::OkStatus();
  };
}

}  // namespace terrane
