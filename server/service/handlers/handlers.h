#ifndef TERRANE_SERVER_SERVICE_HANDLERS_HANDLERS_H_
#define TERRANE_SERVER_SERVICE_HANDLERS_HANDLERS_H_

#include <cstdint>

#include "server/chunks/chunk_cache.h"
#include "server/rpc/call_context.h"
#include "server/rpc/metrics.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/auth/authorized_resolver.h"
#include "server/service/auth/token_codec.h"
#include "server/service/edits/edit_queue.h"
#include "server/service/scheduling/idle_timer.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/recipe_registry.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/store_writer.h"
#include "server/service/worlds/subscriber_registry.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/edit_messages.pb.h"
#include "terrane/v1/saved_world_messages.pb.h"
#include "terrane/v1/token_messages.pb.h"
#include "terrane/v1/watch_messages.pb.h"
#include "terrane/v1/world_messages.pb.h"

// One handler for each method of the API. A handler's members are exactly the
// dependencies that it uses; deferred tasks capture it by value.
//
// Handle() is called after authorization, usually on a transport thread, so it
// must not block: it replies from the caches or defers to a worker.
namespace terrane {

struct DescribeWorldHandler {
  using Request = v1::DescribeWorldRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
};

struct GetChunkHandler {
  using Request = v1::GetChunkRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  ChunkCache& chunk_cache;
};

struct GetChunksHandler {
  using Request = v1::GetChunksRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  ChunkCache& chunk_cache;
  Quota& stream_quota;
};

struct WatchHandler {
  using Request = v1::WatchRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  ChunkCache& chunk_cache;
  SubscriberRegistry& all_sessions;
  IdleTimeout idle_timeout;
  LatencyHistogram& view_latency;
  Quota& call_quota;
  Quota& chunk_quota;
};

struct EditHandler {
  using Request = v1::EditRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  ChunkCache& chunk_cache;
  EditQueue& edit_queue;
  Quota& byte_quota;
};

struct LocateHandler {
  using Request = v1::LocateRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  ChunkCache& chunk_cache;
  Quota& search_quota;
};

struct RenderMapHandler {
  using Request = v1::RenderMapRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  IdleTimeout idle_timeout;
  Quota& render_quota;
  Quota& pixel_quota;
};

struct ListRecipesHandler {
  using Request = v1::ListRecipesRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const RecipeRegistry& recipes;
  Scheduler& scheduler;
};

struct CreateWorldHandler {
  using Request = v1::CreateWorldRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  const AuthorizedResolver& resolver;
  SchedulerSet& schedulers;
  SavedWorldRegistry& saved_worlds;
  StoreWriter& writer;
  const TokenCodec& tokens;
  int max_worlds;
};

struct ListWorldsHandler {
  using Request = v1::ListWorldsRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  Scheduler& scheduler;
};

struct UpdateWorldHandler {
  using Request = v1::UpdateWorldRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  StoreWriter& writer;
  const RecipeRegistry& recipes;
};

struct DeleteWorldHandler {
  using Request = v1::DeleteWorldRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  StoreWriter& writer;
};

struct BackupWorldHandler {
  using Request = v1::BackupWorldRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  Scheduler& scheduler;
  Quota& transfer_quota;
};

struct RestoreWorldHandler {
  using Request = v1::RestoreWorldRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  StoreWriter& writer;
  Scheduler& scheduler;
  Quota& transfer_quota;
  uint64_t max_world_bytes;
};

struct CreateTokenHandler {
  using Request = v1::CreateTokenRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  Scheduler& scheduler;
  const TokenCodec& tokens;
};

struct RevokeTokensHandler {
  using Request = v1::RevokeTokensRequest;
  StreamOr Handle(const CallContextPtr& call, Request request) const;

  SavedWorldRegistry& saved_worlds;
  StoreWriter& writer;
  const TokenCodec& tokens;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_HANDLERS_HANDLERS_H_
