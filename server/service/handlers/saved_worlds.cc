#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/generator/graph/program.h"
#include "server/rpc/call_context.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/handlers/handlers.h"
#include "server/service/random_bits.h"
#include "server/service/worlds/recipe_registry.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/world_definition.h"
#include "server/service/worlds/world_transactions.h"
#include "terrane/v1/saved_world_messages.pb.h"

namespace terrane {
namespace {

// A token cannot outlive the token that issued it, so the owner's must last as
// long as the world.
constexpr std::chrono::years kOwnerLifetime(100);

// Counts rows in the store, so that the limit holds across restarts.
absl::Status CheckWorldCount(SavedWorldRegistry& saved_worlds, int max_worlds) {
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot, saved_worlds.BeginSnapshot());
  TERRANE_ASSIGN_OR_RETURN(const auto rows,
                           snapshot->ListWorlds("", max_worlds));
  if (std::ssize(rows) < max_worlds) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      Format("the server is at its limit of {} saved worlds; raise "
             "--max-worlds to allow more",
             max_worlds));
}

// Resolves the source of a new world. If it names no seed, draws random ones
// until the world has a spawn.
class SeedSelector {
 public:
  explicit SeedSelector(v1::WorldRef source)
      : source_(std::move(source)),
        is_random_(source_.seed().empty() && source_.code().empty()) {
    if (is_random_) DrawSeed();
  }

  // After an interruption, another call continues with the same seed.
  absl::StatusOr<WorldPtr> ResolveWorldWithSpawn(
      const AuthorizedResolver& resolver, const CallContext& call) {
    constexpr int kMaxRandomSeeds = 32;
    while (true) {
      TERRANE_ASSIGN_OR_RETURN(WorldPtr world, resolver.Resolve(source_, call));
      if (!world->generator().program()->find_spawn) return world;
      absl::Status status = world->generator().FindSpawn().status();
      if (status.ok()) return world;
      if (!absl::IsNotFound(status)) return status;
      if (!is_random_) {
        return absl::InvalidArgumentError(
            Format("the world has no spawn: {}; choose another seed, or give "
                   "none for a random one",
                   status.message()));
      }
      if (drawn_count_ == kMaxRandomSeeds) {
        return absl::InvalidArgumentError(
            Format("the world has no spawn with any of {} random seeds: {}",
                   kMaxRandomSeeds, status.message()));
      }
      DrawSeed();
    }
  }

 private:
  void DrawSeed() {
    source_.set_seed(std::to_string(GenerateRandomBits()));
    ++drawn_count_;
  }

  v1::WorldRef source_;
  bool is_random_;
  int drawn_count_ = 0;
};

StreamOr SaveNewWorld(const CreateWorldHandler& handler,
                      const CallContext& call,
                      const v1::CreateWorldRequest& request,
                      const ResolvedWorld& source) {
  if (!call.is_admin())
    TERRANE_RETURN_IF_ERROR(
        CheckWorldCount(handler.saved_worlds, handler.max_worlds));
  stored::Definition definition = MakeDefinition(source);
  definition.set_reveal_seed(request.reveal_seed());
  v1::CreateWorldResponse response;
  TERRANE_ASSIGN_OR_RETURN(
      *response.mutable_world(),
      AddWorld(handler.saved_worlds,
               {.id = GenerateRandomBits(), .name = request.name()},
               std::move(definition)));
  response.set_owner_token(handler.tokens.Sign(MakeTokenPrincipal(
      Principal::Role::kOwner, request.name(), response.world().id(),
      /*generation=*/0, Principal::Clock::now() + kOwnerLifetime)));
  return MakeReplyStream(response.SerializeAsString());
}

constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 1000;

StreamOr ListWorldPage(SavedWorldRegistry& worlds,
                       const v1::ListWorldsRequest& request) {
  const int page_size =
      request.page_size() == 0 ? kDefaultPageSize : request.page_size();
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot, worlds.BeginSnapshot());
  TERRANE_ASSIGN_OR_RETURN(
      std::vector<store::WorldRow> rows,
      snapshot->ListWorlds(request.page_token(), page_size + 1));
  v1::ListWorldsResponse response;
  if (std::cmp_greater(rows.size(), page_size)) {
    rows.pop_back();
    response.set_next_page_token(rows.back().name);
  }
  for (const store::WorldRow& row : rows) {
    const auto definition = ReadDefinition(*snapshot, row.id);
    // List a corrupt world without its recipe, so that it does not fail the
    // whole page.
    if (!absl::IsDataLoss(definition.status()))
      TERRANE_RETURN_IF_ERROR(definition.status());
    WriteSavedWorldProto(row, definition.value_or(stored::Definition()),
                         *response.add_worlds());
  }
  return MakeReplyStream(response.SerializeAsString());
}

absl::Status UpgradeRecipe(const RecipeRegistry& recipes,
                           const v1::UpdateWorldRequest& request,
                           stored::Definition& definition) {
  const std::string name =
      request.recipe().empty() ? definition.recipe_name() : request.recipe();
  return ReplaceRecipe(recipes, name, request.recipe_text(), definition);
}

StreamOr ApplyWorldUpdate(const UpdateWorldHandler& handler,
                          const v1::UpdateWorldRequest& request) {
  const auto change = [&](const store::WorldRow&,
                          stored::Definition& definition) {
    if (request.has_reveal_seed())
      definition.set_reveal_seed(request.reveal_seed());
    if (request.recipe().empty() && request.recipe_text().empty())
      return absl::OkStatus();
    return UpgradeRecipe(handler.recipes, request, definition);
  };
  v1::UpdateWorldResponse response;
  TERRANE_ASSIGN_OR_RETURN(
      *response.mutable_world(),
      ChangeDefinition(handler.saved_worlds, request.name(), change));
  return MakeReplyStream(response.SerializeAsString());
}

}  // namespace

StreamOr CreateWorldHandler::Handle(const CallContextPtr& call,
                                    Request request) const {
  TERRANE_RETURN_IF_ERROR(CheckWorldName(request.name()));
  v1::WorldRef source = std::move(*request.mutable_source());
  if (!source.name().empty()) {
    return absl::InvalidArgumentError(
        "source names a saved world; to copy one, back it up and restore it");
  }
  return schedulers.default_scheduler().Defer(
      Priority::kBulk, call,
      [*this, call, request = std::move(request),
       selector = SeedSelector(std::move(source))]() mutable -> StreamOr {
        TERRANE_ASSIGN_OR_RETURN(
            const WorldPtr world,
            selector.ResolveWorldWithSpawn(resolver, *call));
        return writer.Defer(call, [*this, call, request, world] {
          return SaveNewWorld(*this, *call, request, *world);
        });
      });
}

StreamOr ListWorldsHandler::Handle(const CallContextPtr& call,
                                   Request request) const {
  TERRANE_RETURN_IF_ERROR(
      CheckRange("page_size", request.page_size(), 0, kMaxPageSize));
  return scheduler.Defer(Priority::kBulk, call,
                         [*this, request = std::move(request)] {
                           return ListWorldPage(saved_worlds, request);
                         });
}

StreamOr UpdateWorldHandler::Handle(const CallContextPtr& call,
                                    Request request) const {
  return writer.Defer(call, [*this, request = std::move(request)] {
    return ApplyWorldUpdate(*this, request);
  });
}

StreamOr DeleteWorldHandler::Handle(const CallContextPtr& call,
                                    Request request) const {
  return writer.Defer(
      call, [*this, call, request = std::move(request)]() -> StreamOr {
        // Since the call was authorized, its token may have been revoked, or
        // another world may have reused the name.
        const auto check_token = [&](store::Snapshot& snapshot,
                                     const store::WorldRow& row) {
          // The admin may delete a world whose definition is corrupt.
          if (call->is_admin()) return absl::OkStatus();
          TERRANE_ASSIGN_OR_RETURN(const stored::Definition definition,
                                   ReadDefinition(snapshot, row.id));
          return CheckTokenNotRevoked(call->principal(), FormatWorldId(row.id),
                                      definition);
        };
        TERRANE_RETURN_IF_ERROR(
            DropWorld(saved_worlds, request.name(), check_token));
        writer.CollectGarbage();
        return MakeReplyStream(v1::DeleteWorldResponse().SerializeAsString());
      });
}

}  // namespace terrane
