#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/handlers/handlers.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/world_definition.h"
#include "server/service/worlds/world_transactions.h"
#include "stored.pb.h"
#include "terrane/v1/token_messages.pb.h"

namespace terrane {
namespace {

constexpr std::chrono::days kDefaultTokenLifetime(30);

absl::StatusOr<Principal::Role> ToPrincipalRole(v1::Role role) {
  switch (role) {
    case v1::ROLE_UNSPECIFIED:
    case v1::ROLE_READER:
      return Principal::Role::kReader;
    case v1::ROLE_EDITOR:
      return Principal::Role::kEditor;
    case v1::ROLE_OWNER:
      return Principal::Role::kOwner;
    default:
      return absl::InvalidArgumentError(Format(
          "role is {}; it must be ROLE_READER, ROLE_EDITOR or ROLE_OWNER",
          std::to_underlying(role)));
  }
}

StreamOr IssueToken(const CreateTokenHandler& handler, const Principal& issuer,
                    const v1::CreateTokenRequest& request) {
  TERRANE_ASSIGN_OR_RETURN(const Principal::Role role,
                           ToPrincipalRole(request.role()));
  TERRANE_RETURN_IF_ERROR(CheckWorldName(request.name()));
  // Read from the store, because another replica may have just revoked all
  // tokens.
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot,
                           handler.saved_worlds.BeginSnapshot());
  TERRANE_ASSIGN_OR_RETURN(const auto row, snapshot->FindWorld(request.name()));
  if (!row) return UnknownWorldError(request.name());
  TERRANE_ASSIGN_OR_RETURN(const stored::Definition definition,
                           ReadDefinition(*snapshot, row->id));
  // Check against the same definition that supplies the generation, so that an
  // issuer that is being revoked cannot create a token in the next generation.
  TERRANE_RETURN_IF_ERROR(
      CheckTokenNotRevoked(issuer, FormatWorldId(row->id), definition));
  std::chrono::seconds lifetime(request.lifetime_seconds());
  if (lifetime.count() == 0) lifetime = kDefaultTokenLifetime;
  const Principal principal = MakeTokenPrincipal(
      role, request.name(), FormatWorldId(row->id),
      definition.token_generation(),
      std::min(Principal::Clock::now() + lifetime, issuer.expiry));
  v1::CreateTokenResponse response;
  response.set_token(handler.tokens.Sign(principal));
  response.set_token_id(principal.token_id);
  response.mutable_expire_time()->set_seconds(
      Principal::Clock::to_time_t(principal.expiry));
  return MakeReplyStream(response.SerializeAsString());
}

StreamOr CommitRevocation(const RevokeTokensHandler& handler,
                          const Principal& revoker,
                          const v1::RevokeTokensRequest& request) {
  uint64_t generation = 0;
  const auto revoke = [&](const store::WorldRow& row,
                          stored::Definition& definition) {
    TERRANE_RETURN_IF_ERROR(
        CheckTokenNotRevoked(revoker, FormatWorldId(row.id), definition));
    TERRANE_RETURN_IF_ERROR(ApplyRevocation(request, revoker, definition));
    generation = definition.token_generation();
    return absl::OkStatus();
  };
  TERRANE_RETURN_IF_ERROR(
      ChangeDefinition(handler.saved_worlds, request.name(), revoke).status());
  v1::RevokeTokensResponse response;
  if (request.all() && revoker.is_world_scoped()) {
    const Principal replacement =
        MakeTokenPrincipal(revoker.role, revoker.world_name, revoker.world_id,
                           generation, revoker.expiry);
    response.set_owner_token(handler.tokens.Sign(replacement));
    response.set_owner_token_id(replacement.token_id);
  }
  return MakeReplyStream(response.SerializeAsString());
}

}  // namespace

StreamOr CreateTokenHandler::Handle(const CallContextPtr& call,
                                    Request request) const {
  return scheduler.Defer(Priority::kCall, call,
                         [*this, call, request = std::move(request)] {
                           return IssueToken(*this, call->principal(), request);
                         });
}

StreamOr RevokeTokensHandler::Handle(const CallContextPtr& call,
                                     Request request) const {
  return writer.Defer(call, [*this, call, request = std::move(request)] {
    return CommitRevocation(*this, call->principal(), request);
  });
}

}  // namespace terrane
