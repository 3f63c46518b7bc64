#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/chunks/encoded_chunk.h"
#include "server/maps/search/locator.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/edits/mutable_chunk.h"
#include "server/service/handlers/handlers.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/edited_area_source.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {
namespace {

void WritePointProto(Point point, v1::Point& message) {
  message.set_x(static_cast<int32_t>(point.x));
  message.set_y(static_cast<int32_t>(point.y));
}

void WriteSearchResultProto(const WorldDescription& description,
                            const SearchResult& result,
                            v1::LocateResponse& message) {
  WritePointProto(result.position, *message.mutable_position());
  message.set_distance(std::sqrt(static_cast<double>(result.distance_squared)));
  if (result.object) {
    WriteObjectProto(description, *result.object, *message.mutable_object());
  } else {
    message.set_layer(description.layers[result.layer].name);
  }
}

absl::StatusOr<SearchQuery> MakeSearchQuery(const v1::LocateRequest& request,
                                            const ResolvedWorld& world) {
  SearchQuery query;
  TERRANE_ASSIGN_OR_RETURN(
      query.target,
      SearchTarget::FromName(world.description(), request.kind()));
  query.origin = ToPoint(request.origin());
  if (!request.has_origin()) {
    TERRANE_ASSIGN_OR_RETURN(const auto* metadata, world.GetLazyMetadata());
    query.origin = metadata->spawn.value_or(Point());
  }
  if (request.max_distance() != 0) query.max_distance = request.max_distance();
  return query;
}

// A Scheduler::Task that advances the search by one step each time it runs.
struct LocateTask {
  LocateHandler handler;
  CallContextPtr call;
  v1::LocateRequest request;
  Quota::Lease lease;
  WorldPtr world;
  std::unique_ptr<Locator> locator;
  v1::LocateResponse response;

  absl::Status Initialize() {
    TERRANE_ASSIGN_OR_RETURN(world,
                             handler.resolver.Resolve(request.world(), *call));
    TERRANE_ASSIGN_OR_RETURN(const SearchQuery query,
                             MakeSearchQuery(request, *world));
    WritePointProto(query.origin, *response.mutable_origin());
    response.set_max_distance(query.max_distance);
    TERRANE_ASSIGN_OR_RETURN(
        Locator created,
        Locator::Create(
            world->description(),
            MakeEditedAreaSource(world, query.target.GetAreaSelection()),
            query));
    locator = std::make_unique<Locator>(std::move(created));
    return absl::OkStatus();
  }

  // The locator's objects have no `data` or `revision`, so read the full object
  // from its chunk.
  absl::Status LoadFullObject(Point tile) {
    const Point position = world->GetContainingChunk(tile);
    TERRANE_ASSIGN_OR_RETURN(
        const ChunkReader reader,
        ChunkReader::Open(handler.chunk_cache, world, Rect::FromPoint(position),
                          v1::ENCODING_ZSTD));
    TERRANE_ASSIGN_OR_RETURN(const v1::Chunk chunk,
                             reader.LoadDecoded(position));
    if (const v1::Object* object = FindObject(chunk, response.object().id()))
      *response.mutable_object() = *object;
    return absl::OkStatus();
  }

  StreamOr operator()() {
    if (locator == nullptr) TERRANE_RETURN_IF_ERROR(Initialize());
    if (!locator->done()) TERRANE_RETURN_IF_ERROR(locator->Step());
    if (!locator->done()) return nullptr;
    if (const auto& nearest = locator->nearest()) {
      WriteSearchResultProto(world->description(), *nearest, response);
      if (nearest->object && world->saved())
        TERRANE_RETURN_IF_ERROR(LoadFullObject(nearest->position));
    }
    return MakeReplyStream(response.SerializeAsString());
  }
};

}  // namespace

StreamOr LocateHandler::Handle(const CallContextPtr& call,
                               Request request) const {
  Scheduler& scheduler =
      schedulers.SelectScheduler(!request.world().name().empty());
  LocateTask task = {*this, call, std::move(request)};
  TERRANE_ASSIGN_OR_RETURN(task.lease, search_quota.Acquire(call));
  return scheduler.Defer(Priority::kBulk, call, std::move(task));
}

}  // namespace terrane
