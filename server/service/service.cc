#include "server/service/service.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/memory/memory.h"
#include "common/sleep.h"
#include "common/status_macros.h"
#include "server/chunks/chunk_cache.h"
#include "server/rpc/metrics.h"
#include "server/service/auth/admin_token.h"
#include "server/service/auth/authorized_resolver.h"
#include "server/service/auth/authorizer.h"
#include "server/service/auth/method_policy.h"
#include "server/service/auth/token_codec.h"
#include "server/service/edits/edit_queue.h"
#include "server/service/handlers/handlers.h"
#include "server/service/limits.h"
#include "server/service/scheduling/call_tracker.h"
#include "server/service/scheduling/idle_timer.h"
#include "server/service/scheduling/reply_budget.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/scheduling/service_quotas.h"
#include "server/service/scheduling/timer_registry.h"
#include "server/service/worlds/recipe_directory.h"
#include "server/service/worlds/recipe_registry.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/store_writer.h"
#include "server/service/worlds/subscriber_registry.h"
#include "server/service/worlds/world_resolver.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite/sqlite_store.h"

namespace terrane {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

// One cache's share of `cache_mb`. Plans and worlds have a minimum, because an
// entry that did not fit would be rebuilt for every chunk.
struct CacheShare {
  size_t sixteenths;
  size_t min_bytes;

  size_t ComputeBytes(const ServiceOptions& options) const {
    return std::max(options.cache_mb * kMiB / 16 * sixteenths, min_bytes);
  }
};
constexpr CacheShare kChunkShare = {.sixteenths = 10, .min_bytes = 0};
constexpr CacheShare kPlanShare = {.sixteenths = 5, .min_bytes = 16 * kMiB};
constexpr CacheShare kWorldShare = {.sixteenths = 1, .min_bytes = 4 * kMiB};

// Starts the thread that ticks `timers` and, after a recipe has changed, makes
// every Watch call revalidate its world.
std::jthread StartTicker(TimerRegistry& timers, const RecipeRegistry& recipes,
                         SubscriberRegistry& watch_sessions) {
  return std::jthread([&](const std::stop_token& stop) {
    uint64_t recipe_version = recipes.version();
    while (SleepUnlessStopped(stop, TimerRegistry::kTickInterval)) {
      timers.TickAll();
      if (const uint64_t previous =
              std::exchange(recipe_version, recipes.version());
          previous != recipe_version)
        watch_sessions.RevalidateAll();
    }
  });
}

}  // namespace

// Constructs and owns the parts of the service. Each part and each handler
// receives references to only those that it uses. The members that own threads
// are declared after everything that those threads use, so they stop first.
struct Service::Components {
  Components(const ServiceOptions& options, std::string_view admin_token,
             std::unique_ptr<store::Store> store)
      : quotas(options.cache_mb),
        idle_timeout{timers, std::chrono::seconds(options.stall_seconds)},
        plans(MakePlanCache(kPlanShare.ComputeBytes(options))),
        chunks(kChunkShare.ComputeBytes(options)),
        saved_worlds(std::move(store), recipes, plans, options.max_open_worlds),
        resolver(recipes, saved_worlds, kWorldShare.ComputeBytes(options),
                 plans),
        authorized_resolver(resolver, options),
        tokens(admin_token),
        authorizer(options, tokens, saved_worlds, schedulers, idle_timeout),
        edits(saved_worlds, writer, options.max_world_mb * kMiB),
        schedulers(options.threads, saved_worlds.shared_store() != nullptr),
        ticker(StartTicker(timers, recipes, watch_sessions)) {}

  LatencyHistogram view_latency;
  ServiceQuotas quotas;
  TimerRegistry timers;
  ReplyBudget reply_budget{timers};
  CallTracker calls{reply_budget};
  const IdleTimeout idle_timeout;
  SubscriberRegistry watch_sessions;  // Of all worlds, saved or not.

  RecipeRegistry recipes;
  std::shared_ptr<PlanCache> plans;
  ChunkCache chunks;
  SavedWorldRegistry saved_worlds;
  WorldResolver resolver;

  AuthorizedResolver authorized_resolver;
  TokenCodec tokens;
  Authorizer authorizer;
  EditQueue edits;

  std::jthread recipe_reloader;
  StoreWriter writer{saved_worlds};
  std::jthread heavy_edit_thread = edits.StartHeavyEditThread();
  StoreFollower follower{saved_worlds, writer};
  SchedulerSet schedulers;
  std::jthread ticker;
};

absl::StatusOr<std::unique_ptr<Service>> Service::Create(
    const ServiceOptions& options) {
  if (!options.database.empty()) {
    TERRANE_ASSIGN_OR_RETURN(
        auto store, store::OpenPostgresStore(options.database,
                                             options.database_connections));
    return Create(options, std::move(store));
  }
  if (options.data.empty()) return Create(options, nullptr);
  // One for each worker and for each thread that writes.
  const int reader_count = options.threads + 2;
  TERRANE_ASSIGN_OR_RETURN(auto store,
                           store::OpenSqliteStore(options.data, reader_count));
  return Create(options, std::move(store));
}

absl::StatusOr<std::unique_ptr<Service>> Service::Create(
    const ServiceOptions& options, std::unique_ptr<store::Store> store) {
  TERRANE_ASSIGN_OR_RETURN(const std::string admin_token,
                           LoadOrCreateAdminToken(options));
  auto components =
      std::make_unique<Components>(options, admin_token, std::move(store));
  if (!options.recipes.empty()) {
    RecipeDirectory directory(options.recipes, components->recipes);
    TERRANE_RETURN_IF_ERROR(directory.Load());
    if (options.reload_recipes)
      components->recipe_reloader = StartRecipeReloader(std::move(directory));
  }
  return absl::WrapUnique(new Service(std::move(components), options));
}

// The method table. Each entry gives a method's name, its required permission,
// the part of its request that names its world, and its handler.
Service::Service(std::unique_ptr<Components> components,
                 const ServiceOptions& options)
    : components_(std::move(components)) {
  Components& parts = *components_;
  AuthorizedResolver& resolver = parts.authorized_resolver;
  SchedulerSet& schedulers = parts.schedulers;
  Scheduler& store_scheduler = schedulers.store_scheduler();
  SavedWorldRegistry& saved_worlds = parts.saved_worlds;
  ServiceQuotas& quotas = parts.quotas;

  const auto add_method = [&](const std::string& name, Permission permission,
                              auto get_target, auto handler,
                              size_t max_request_bytes = kMaxRequestBytes) {
    const MethodPolicy policy = {FindMethodDescriptor("terrane.v1." + name),
                                 permission, max_request_bytes};
    methods_.push_back(parts.calls.TrackMethod(
        parts.authorizer.WrapHandler(policy, get_target, handler)));
  };
  using enum Permission;

  add_method("ChunkService.DescribeWorld", kRead, kTargetFromWorldRef,
             DescribeWorldHandler{resolver, schedulers});
  add_method("ChunkService.GetChunk", kRead, kTargetFromWorldRef,
             GetChunkHandler{resolver, schedulers, parts.chunks});
  add_method("ChunkService.GetChunks", kRead, kTargetFromWorldRef,
             GetChunksHandler{resolver, schedulers, parts.chunks,
                              quotas.chunk_streams});
  add_method(
      "ChunkService.Watch", kRead, kTargetFromWatchStart,
      WatchHandler{resolver, schedulers, parts.chunks, parts.watch_sessions,
                   parts.idle_timeout, parts.view_latency, quotas.watch_calls,
                   quotas.watched_chunks},
      kMaxWatchRequestBytes);
  add_method("ChunkService.Edit", kEdit, kTargetFromWorldRef,
             EditHandler{resolver, schedulers, parts.chunks, parts.edits,
                         quotas.queued_edit_bytes},
             kMaxEditRequestBytes);
  add_method(
      "ChunkService.Locate", kRead, kTargetFromWorldRef,
      LocateHandler{resolver, schedulers, parts.chunks, quotas.searches});
  add_method("ChunkService.RenderMap", kRead, kTargetFromWorldRef,
             RenderMapHandler{resolver, schedulers, parts.idle_timeout,
                              quotas.renders, quotas.render_pixels});

  add_method("WorldService.ListRecipes", kRead, kNoTarget,
             ListRecipesHandler{parts.recipes, schedulers.default_scheduler()});
  add_method(
      "WorldService.CreateWorld", kCreate, kNoTarget,
      CreateWorldHandler{resolver, schedulers, saved_worlds, parts.writer,
                         parts.tokens, options.max_worlds});
  add_method("WorldService.ListWorlds", kAdminister, kNoTarget,
             ListWorldsHandler{saved_worlds, store_scheduler});
  add_method("WorldService.UpdateWorld", kAdminister, kTargetFromName,
             UpdateWorldHandler{saved_worlds, parts.writer, parts.recipes});
  add_method("WorldService.DeleteWorld", kManage, kTargetFromName,
             DeleteWorldHandler{saved_worlds, parts.writer});
  add_method(
      "WorldService.BackupWorld", kAdminister, kTargetFromName,
      BackupWorldHandler{saved_worlds, store_scheduler, quotas.transfers});
  add_method("WorldService.RestoreWorld", kAdminister, kNoTarget,
             RestoreWorldHandler{
                 saved_worlds, parts.writer, schedulers.default_scheduler(),
                 quotas.transfers, parts.edits.max_world_bytes()},
             kMaxRestoreRequestBytes);
  add_method("WorldService.CreateToken", kManage, kTargetFromName,
             CreateTokenHandler{saved_worlds, store_scheduler, parts.tokens});
  add_method("WorldService.RevokeTokens", kManage, kTargetFromName,
             RevokeTokensHandler{saved_worlds, parts.writer, parts.tokens});
}

Service::~Service() = default;

absl::Status Service::CheckAdminToken(
    std::optional<std::string_view> authorization) const {
  constexpr char kMessage[] = "the admin token is required";
  if (!authorization) return absl::UnauthenticatedError(kMessage);
  TERRANE_ASSIGN_OR_RETURN(const Principal principal,
                           components_->tokens.Authenticate(*authorization));
  return principal.role == Principal::Role::kAdmin
             ? absl::OkStatus()
             : absl::PermissionDeniedError(kMessage);
}

bool Service::IsStoreReachable() const {
  const store::Store* shared = components_->saved_worlds.shared_store();
  return shared == nullptr || shared->is_reachable();
}

bool Service::HasReachedStore() const {
  const store::Store* shared = components_->saved_worlds.shared_store();
  return shared == nullptr || shared->has_connected();
}

MetricsSnapshot Service::CollectMetrics() const {
  Components& parts = *components_;
  const CacheStats chunk_stats = parts.chunks.GetStats();
  MetricsSnapshot metrics = {
      .calls_by_method = parts.calls.GetSnapshot(),
      .view_latency = parts.view_latency.GetSnapshot(),
      .chunks_by_source = {{"cache", chunk_stats.hits},
                           {"generator", parts.chunks.generated_count},
                           {"store", parts.chunks.stored_count}},
      .caches = {{"chunks", chunk_stats},
                 {"plans", GetCacheStats(*parts.plans)},
                 {"worlds", parts.resolver.GetCacheStats()}},
      .quotas = parts.quotas.GetUsage(),
      .store_is_reachable = IsStoreReachable()};
  metrics.quotas.push_back(parts.reply_budget.GetUsage());
  metrics.quotas.push_back(parts.edits.GetWorldSizeUsage());
  parts.schedulers.AppendMetrics(metrics);
  return metrics;
}

bool Service::Drain(std::chrono::system_clock::time_point deadline) {
  components_->calls.Drain();
  // Revalidation wakes each Watch call, whose next pull then ends it.
  components_->watch_sessions.RevalidateAll();
  while (components_->calls.HasUnaryCallInProgress()) {
    if (std::chrono::system_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace terrane
