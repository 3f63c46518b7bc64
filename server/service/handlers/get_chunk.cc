#include <utility>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/handlers/defer_with_world.h"
#include "server/service/handlers/handlers.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {
namespace {

absl::StatusOr<ChunkReader> OpenReaderForChunk(
    ChunkCache& cache, WorldPtr world, const v1::GetChunkRequest& request) {
  return ChunkReader::Open(cache, std::move(world),
                           Rect::FromPoint(ToPoint(request)),
                           request.encoding());
}

StreamOr ReplyWithChunk(const v1::GetChunkRequest& request,
                        const EncodedChunk& chunk) {
  return MakeReplyStream(request.known_hash() == chunk.hash
                             ? SerializeWithoutContent(ToPoint(request), chunk)
                             : chunk.serialized);
}

}  // namespace

StreamOr GetChunkHandler::Handle(const CallContextPtr& call,
                                 Request request) const {
  TERRANE_ASSIGN_OR_RETURN(WorldPtr cached_world,
                           resolver.Find(request.world(), *call));
  if (cached_world) {
    TERRANE_ASSIGN_OR_RETURN(
        const ChunkReader reader,
        OpenReaderForChunk(chunk_cache, std::move(cached_world), request));
    if (const ChunkPtr cached_chunk = reader.Find(ToPoint(request))) {
      return ReplyWithChunk(request, *cached_chunk);
    }
  }
  v1::WorldRef ref = std::move(*request.mutable_world());
  return DeferWithWorld(
      resolver, schedulers, call, Priority::kCall, std::move(ref),
      [&chunk_cache = chunk_cache,
       request = std::move(request)](const WorldPtr& world) -> StreamOr {
        TERRANE_ASSIGN_OR_RETURN(
            const ChunkReader reader,
            OpenReaderForChunk(chunk_cache, world, request));
        TERRANE_ASSIGN_OR_RETURN(const ChunkPtr chunk,
                                 reader.Load(ToPoint(request)));
        return ReplyWithChunk(request, *chunk);
      });
}

}  // namespace terrane
