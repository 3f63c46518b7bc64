#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "common/error_format.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/handlers/defer_with_world.h"
#include "server/service/handlers/handlers.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/watch/watch_session.h"
#include "server/service/watch/watch_stream.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {
namespace {

absl::Status ApplyDefaultsAndValidate(v1::WatchStart& start) {
  constexpr int64_t kMinBytes = 1024;
  if (start.max_message_bytes() == 0) start.set_max_message_bytes(60'000);
  if (start.heartbeat_seconds() == 0) start.set_heartbeat_seconds(15);
  TERRANE_RETURN_IF_ERROR(CheckRange(
      "max_message_bytes", start.max_message_bytes(), kMinBytes, 1 << 20));
  if (start.window_bytes() != 0) {
    TERRANE_RETURN_IF_ERROR(CheckRange("window_bytes", start.window_bytes(),
                                       kMinBytes, UINT32_MAX));
  }
  return CheckRange("heartbeat_seconds", start.heartbeat_seconds(), 1, 60);
}

StreamOr OpenWatchStream(const WatchHandler& handler,
                         const CallContextPtr& call, const WorldPtr& world,
                         const v1::WatchRequest& request) {
  TERRANE_ASSIGN_OR_RETURN(Quota::Lease lease,
                           handler.call_quota.Acquire(call));
  TERRANE_ASSIGN_OR_RETURN(
      ChunkReader reader,
      ChunkReader::Open(handler.chunk_cache, world, world->chunk_bounds(),
                        request.start().encoding()));
  Scheduler& scheduler =
      handler.schedulers.SelectScheduler(world->saved() != nullptr);
  auto session = std::make_shared<WatchSession>(
      WatchSession::Dependencies{handler.resolver, scheduler.workers(),
                                 handler.view_latency,
                                 handler.idle_timeout.duration},
      call, world, std::move(reader), request.start());
  auto stream = std::make_unique<WatchStream>(
      WatchStream::Dependencies{handler.all_sessions,
                                handler.idle_timeout.timers,
                                handler.chunk_quota},
      world, std::move(session), std::move(lease));
  TERRANE_RETURN_IF_ERROR(stream->ApplyRequest(request));
  return stream;
}

}  // namespace

StreamOr WatchHandler::Handle(const CallContextPtr& call,
                              Request request) const {
  if (!request.has_start())
    return absl::InvalidArgumentError(
        "the first request needs start, with the world");
  TERRANE_RETURN_IF_ERROR(ApplyDefaultsAndValidate(*request.mutable_start()));
  v1::WorldRef ref = request.start().world();
  return DeferWithWorld(
      resolver, schedulers, call, Priority::kPlayer, std::move(ref),
      [*this, call, request = std::move(request)](const WorldPtr& world) {
        return OpenWatchStream(*this, call, world, request);
      });
}

}  // namespace terrane
