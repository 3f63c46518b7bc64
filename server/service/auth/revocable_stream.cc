#include "server/service/auth/revocable_stream.h"

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "server/rpc/call_context.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/subscriber_registry.h"

namespace terrane {
namespace {

class RevocableStream final : public ForwardingStream, private Subscriber {
 public:
  RevocableStream(SavedWorldRegistry& saved_worlds, CallContextPtr call,
                  WorldPtr world, std::unique_ptr<Stream> inner)
      : ForwardingStream(std::move(inner)),
        saved_worlds_(saved_worlds),
        call_(std::move(call)),
        world_(std::move(world)) {
    world_->saved()->subscribers().Add(*this);
  }
  ~RevocableStream() override { world_->saved()->subscribers().Remove(*this); }

  PullResult Pull() override {
    if (absl::Status status = CheckAccess(); !status.ok())
      return {.kind = PullResult::Kind::kEnd, .status = std::move(status)};
    return ForwardingStream::Pull();
  }

 private:
  absl::Status CheckAccess() {
    TERRANE_RETURN_IF_ERROR(
        call_->principal().CheckNotExpired(Principal::Clock::now()));
    if (!needs_revalidation_.exchange(false)) return absl::OkStatus();
    // `world_` prevents eviction, so a world that is no longer open has been
    // deleted or superseded.
    const std::string& name = world_->saved()->name();
    const WorldPtr current = saved_worlds_.Find(name);
    if (world_->saved()->superseded() ||
        (current == nullptr && saved_worlds_.IsOpen(name)))
      return StaleWorldError(name);
    if (current == nullptr || current->saved() != world_->saved())
      return WorldDeletedError();
    return CheckTokenNotRevoked(call_->principal(), *current);
  }

  void Revalidate() override {
    needs_revalidation_ = true;
    call_->Wake();
  }
  void OnChunkChanged(const ChunkChangePtr& /*change*/) override {}

  SavedWorldRegistry& saved_worlds_;
  const CallContextPtr call_;
  const WorldPtr world_;
  // Initially true, because the world may have changed before the subscription.
  std::atomic<bool> needs_revalidation_ = true;
};

}  // namespace

std::unique_ptr<Stream> AddRevocationCheck(SavedWorldRegistry& saved_worlds,
                                           const CallContextPtr& call,
                                           WorldPtr world,
                                           std::unique_ptr<Stream> stream) {
  return std::make_unique<RevocableStream>(saved_worlds, call, std::move(world),
                                           std::move(stream));
}

}  // namespace terrane
