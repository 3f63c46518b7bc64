#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/maps/render/map_renderer.h"
#include "server/maps/render/painters.h"
#include "server/maps/render/viewport.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/handlers/handlers.h"
#include "server/service/scheduling/idle_timer.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/edited_area_source.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {
namespace {

Viewport MakeViewport(const v1::RenderMapRequest& request) {
  const auto default_to_one = [](int zoom) { return zoom == 0 ? 1 : zoom; };
  return {.area = ToRect(request.area()),
          .pixels_per_tile = default_to_one(request.pixels_per_tile()),
          .tiles_per_pixel = default_to_one(request.tiles_per_pixel())};
}

absl::StatusOr<Painter> MakePainter(const v1::RenderMapRequest& request,
                                    const WorldPtr& world) {
  if (!request.stage().empty())
    return MakeStagePainter(world->generator(), request.stage());
  return MakeTilePainter(world->description(), MakeEditedAreaSource(world),
                         {.objects = request.hide_objects(),
                          .layers = {request.hidden_layers().begin(),
                                     request.hidden_layers().end()}});
}

// Keeps an image's pixels charged to the quota until its client has read it or
// has timed out.
struct ImageSendGuard {
  ImageSendGuard(IdleTimeout idle_timeout, const CallContextPtr& call,
                 Quota::Lease pixels)
      : timer(idle_timeout, call), lease(std::move(pixels)) {}

  IdleTimer timer;
  Quota::Lease lease;
};

// A Scheduler::Task that renders the next part of the image each time it runs.
struct RenderTask {
  RenderMapHandler handler;
  CallContextPtr call;
  v1::RenderMapRequest request;
  Viewport viewport;
  Quota::Lease render_lease;
  Quota::Lease pixel_lease;
  std::unique_ptr<MapRenderer> renderer;

  StreamOr operator()() {
    if (renderer == nullptr) {
      TERRANE_ASSIGN_OR_RETURN(
          const WorldPtr world,
          handler.resolver.Resolve(request.world(), *call));
      // A stage's output exposes raw noise that the final tiles hide, which
      // helps to recover the seed.
      if (!request.stage().empty() && !MaySeeSeed(call->principal(), *world))
        return absl::PermissionDeniedError(
            "this world hides its seed, so `stage` needs an owner's token");
      TERRANE_RETURN_IF_ERROR(world->CheckChunksInBounds(
          world->GetOverlappingChunks(viewport.area)));
      TERRANE_ASSIGN_OR_RETURN(Painter painter, MakePainter(request, world));
      renderer = std::make_unique<MapRenderer>(
          viewport, std::move(painter),
          request.stage().empty() ? ComputePalette(world->description())
                                  : Palette());
    }
    TERRANE_RETURN_IF_ERROR(renderer->Step());
    if (!renderer->done()) return nullptr;
    v1::RenderMapResponse response;
    response.set_png(renderer->ReleasePng());
    response.set_width(static_cast<int32_t>(viewport.width()));
    response.set_height(static_cast<int32_t>(viewport.height()));
    return MakeReplyStream(
        response.SerializeAsString(),
        std::make_shared<ImageSendGuard>(handler.idle_timeout, call,
                                         std::move(pixel_lease)));
  }
};

}  // namespace

StreamOr RenderMapHandler::Handle(const CallContextPtr& call,
                                  Request request) const {
  const Viewport viewport = MakeViewport(request);
  TERRANE_RETURN_IF_ERROR(viewport.Validate());
  Scheduler& scheduler =
      schedulers.SelectScheduler(!request.world().name().empty());
  RenderTask task = {*this, call, std::move(request), viewport};
  TERRANE_ASSIGN_OR_RETURN(task.render_lease, render_quota.Acquire(call));
  TERRANE_ASSIGN_OR_RETURN(
      task.pixel_lease,
      pixel_quota.Acquire(call, viewport.width() * viewport.height()));
  return scheduler.Defer(Priority::kBulk, call, std::move(task));
}

}  // namespace terrane
