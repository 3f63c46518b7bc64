#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/base/work_monitor.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/edits/edit_queue.h"
#include "server/service/edits/mutable_chunk.h"
#include "server/service/edits/validated_edit.h"
#include "server/service/handlers/defer_with_world.h"
#include "server/service/handlers/handlers.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/resolved_world.h"
#include "server/store/checksum.h"
#include "terrane/v1/edit_messages.pb.h"

namespace terrane {
namespace {

// Whether every chunk that the edit touches is already stored. An existing
// object may extend into unedited chunks, which is unknown until its chunk is
// read.
bool TouchesOnlyStoredChunks(const PendingEdit& pending) {
  return std::ranges::all_of(pending.edit.objects,
                             [](const auto& edit) { return edit.id() == 0; }) &&
         std::ranges::all_of(pending.edit.chunks, [&](Point chunk) {
           return pending.world->saved()->GetChunkRevision(chunk) != 0;
         });
}

// The memory of a call's context, streams and queue entries.
constexpr size_t kEditCallBytes = size_t{3} << 10;

// Fills `pending.generated_chunks`. Blocks, so it must run on a worker. It may
// be repeated after an interruption.
absl::Status GenerateUneditedChunks(const EditHandler& handler,
                                    const CallContextPtr& call,
                                    PendingEdit& pending) {
  const ResolvedWorld& world = *pending.world;
  TERRANE_ASSIGN_OR_RETURN(
      const ChunkReader reader,
      ChunkReader::Open(handler.chunk_cache, pending.world,
                        Rect::FromPoint(pending.edit.chunks.front()),
                        v1::ENCODING_ZSTD));
  std::vector<Point> chunks = pending.edit.chunks;
  for (const auto& [position, indexes] :
       GroupExistingObjectsByChunk(world, pending.edit)) {
    if (!WorkMonitor::PassCheckpoint()) return InterruptedError();
    TERRANE_ASSIGN_OR_RETURN(const v1::Chunk chunk,
                             reader.LoadDecoded(position));
    for (const size_t index : indexes) {
      // The writer rejects a missing object, and an edit that touches too many
      // chunks.
      if (const auto* object =
              FindObject(chunk, pending.edit.objects[index].id()))
        AddOverlappingChunks(world, ToRect(*object), chunks).IgnoreError();
    }
  }
  std::vector<std::pair<Point, ChunkPtr>> generated_chunks;
  size_t bytes = 0;
  for (const Point chunk : chunks) {
    if (world.saved()->GetChunkRevision(chunk) != 0) continue;
    if (!WorkMonitor::PassCheckpoint()) return InterruptedError();
    TERRANE_ASSIGN_OR_RETURN(ChunkPtr generated, reader.LoadUnedited(chunk));
    bytes += generated->bytes();
    generated_chunks.emplace_back(chunk, std::move(generated));
  }
  if (bytes == 0) return absl::OkStatus();
  TERRANE_ASSIGN_OR_RETURN(
      pending.generated_chunks_lease,
      handler.byte_quota.Acquire(call, static_cast<int64_t>(bytes)));
  pending.bytes += bytes;
  pending.generated_chunks = std::move(generated_chunks);
  return absl::OkStatus();
}

StreamOr EnqueueEdit(EditQueue& queue, const CallContextPtr& call,
                     std::unique_ptr<PendingEdit> pending) {
  std::unique_ptr<Stream> stream = pending->reply.CreateStream(call);
  queue.Enqueue(std::move(pending));
  return stream;
}

StreamOr StartEdit(const EditHandler& handler, const CallContextPtr& call,
                   WorldPtr world, v1::EditRequest request) {
  auto pending = std::make_unique<PendingEdit>();
  TERRANE_ASSIGN_OR_RETURN(pending->edit, ValidateEdit(*world, request));
  // Exclude the WorldRef from the hash, because a retry may spell it
  // differently.
  request.clear_world();
  const std::string content = request.SerializeAsString();
  pending->bytes = kEditCallBytes + pending->edit.ComputeBytes();
  TERRANE_ASSIGN_OR_RETURN(
      pending->lease,
      handler.byte_quota.Acquire(call, static_cast<int64_t>(pending->bytes)));
  pending->world = std::move(world);
  pending->request_id = request.request_id();
  pending->request_hash = store::ComputeChecksum(content, 0);
  if (TouchesOnlyStoredChunks(*pending))
    return EnqueueEdit(handler.edit_queue, call, std::move(pending));
  return handler.schedulers.store_scheduler().Defer(
      Priority::kPlayer, call,
      [handler, call, pending = std::move(pending)]() mutable -> StreamOr {
        TERRANE_RETURN_IF_ERROR(
            GenerateUneditedChunks(handler, call, *pending));
        return EnqueueEdit(handler.edit_queue, call, std::move(pending));
      });
}

}  // namespace

StreamOr EditHandler::Handle(const CallContextPtr& call,
                             Request request) const {
  if (request.world().name().empty()) {
    return absl::FailedPreconditionError(
        "only a saved world can be edited: create one, and give its name");
  }
  TERRANE_ASSIGN_OR_RETURN(WorldPtr cached_world,
                           resolver.Find(request.world(), *call));
  if (cached_world)
    return StartEdit(*this, call, std::move(cached_world), std::move(request));
  TERRANE_ASSIGN_OR_RETURN(
      Quota::Lease lease,
      byte_quota.Acquire(call, static_cast<int64_t>(kEditCallBytes +
                                                    request.SpaceUsedLong())));
  v1::WorldRef ref = std::move(*request.mutable_world());
  return DeferWithWorld(
      resolver, schedulers, call, Priority::kPlayer, std::move(ref),
      [*this, call, request = std::move(request),
       lease = std::move(lease)](const WorldPtr& world) mutable {
        lease.reset();
        return StartEdit(*this, call, world, std::move(request));
      });
}

}  // namespace terrane
