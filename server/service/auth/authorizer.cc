#include "server/service/auth/authorizer.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/method.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/auth/method_policy.h"
#include "server/service/auth/revocable_stream.h"
#include "server/service/auth/token_codec.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/scheduling/idle_timer.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/service_options.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/saved_world_registry.h"

namespace terrane {

Authorizer::Authorizer(const ServiceOptions& options, TokenCodec& tokens,
                       SavedWorldRegistry& saved_worlds,
                       SchedulerSet& schedulers, IdleTimeout idle_timeout)
    : require_token_(options.require_token),
      allow_create_(options.allow_create),
      tokens_(tokens),
      saved_worlds_(saved_worlds),
      schedulers_(schedulers),
      idle_timeout_(idle_timeout) {}

Method Authorizer::BuildMethod(const MethodPolicy& policy,
                               decltype(Method::start) start) const {
  return {
      .descriptor = policy.descriptor,
      .start = std::move(start),
      .start_request_timer =
          [this](const CallContextPtr& call) {
            return std::make_shared<IdleTimer>(idle_timeout_, call);
          },
      .get_max_request_bytes =
          [this, policy](std::optional<std::string_view> authorization) {
            if (!authorization) return policy.max_request_bytes;
            return GetRequestLimit(
                policy,
                tokens_.Authenticate(*authorization).value_or(Principal()));
          },
      .preauthorize = std::bind_front(&Authorizer::Preauthorize, this, policy)};
}

absl::Status Authorizer::Preauthorize(
    const MethodPolicy& policy,
    std::optional<std::string_view> authorization) const {
  Principal principal;
  if (authorization) {
    TERRANE_ASSIGN_OR_RETURN(principal, tokens_.Authenticate(*authorization));
  }
  // Watch's token may be in its request.
  if (IsBidiStreaming(*policy.descriptor)) return absl::OkStatus();
  // Assume the most favorable target: the token's world, or no saved world. An
  // edit always targets a saved world, so it gets a placeholder name.
  const bool needs_placeholder =
      policy.permission == Permission::kEdit && !principal.is_world_scoped();
  return CheckRole(policy, principal,
                   needs_placeholder ? "(any world)" : principal.world_name);
}

absl::Status Authorizer::Authenticate(
    CallContext& call, std::optional<std::string_view> authorization) const {
  if (!authorization) return absl::OkStatus();
  TERRANE_ASSIGN_OR_RETURN(Principal principal,
                           tokens_.Authenticate(*authorization));
  call.set_principal(std::move(principal));
  return absl::OkStatus();
}

absl::Status Authorizer::CheckRole(const MethodPolicy& policy,
                                   const Principal& principal,
                                   const std::string& world_name) const {
  using Role = Principal::Role;
  if (principal.role == Role::kAdmin) return absl::OkStatus();
  const bool is_anonymous = principal.role == Role::kAnonymous;
  const auto reject = [&](std::string_view requirement) {
    return absl::Status(
        is_anonymous ? absl::StatusCode::kUnauthenticated
                     : absl::StatusCode::kPermissionDenied,
        Format("{} needs {}", policy.descriptor->name(), requirement));
  };
  const Permission permission = policy.permission;
  if (permission == Permission::kAdminister) return reject("the admin token");
  if (permission == Permission::kCreate) {
    return allow_create_
               ? absl::OkStatus()
               : reject(
                     "the admin token, unless the server has --allow-create");
  }
  if (world_name.empty() && permission != Permission::kManage) {
    return require_token_ && is_anonymous ? reject("a token on this server")
                                          : absl::OkStatus();
  }
  if (is_anonymous) return reject("a token for the saved world");
  if (principal.world_name != world_name)
    return absl::PermissionDeniedError("the token is for another world");
  if (permission == Permission::kEdit && principal.role < Role::kEditor)
    return reject("an editor's token, and this token is read-only");
  if (permission == Permission::kManage && principal.role < Role::kOwner)
    return reject("an owner's token");
  return absl::OkStatus();
}

StreamOr Authorizer::Authorize(const MethodPolicy& policy,
                               const CallContextPtr& call,
                               const std::string& world_name,
                               BoundHandler handler) const {
  const Principal& principal = call->principal();
  TERRANE_RETURN_IF_ERROR(CheckRole(policy, principal, world_name));

  // A call depends on its token's world, or else on the world that it streams.
  const bool has_target_world = !world_name.empty();
  const bool streams_world =
      has_target_world && policy.descriptor->server_streaming();
  if (!principal.is_world_scoped() && !streams_world)
    return RunHandler(policy, call, nullptr, has_target_world,
                      std::move(handler));
  const std::string& name =
      principal.is_world_scoped() ? principal.world_name : world_name;
  if (WorldPtr world = saved_worlds_.Find(name))
    return RunHandler(policy, call, std::move(world), has_target_world,
                      std::move(handler));
  return schedulers_.store_scheduler().Defer(
      Priority::kPlayer, call,
      [this, policy, call, name, has_target_world,
       handler = std::move(handler)]() mutable {
        return RunHandler(policy, call, saved_worlds_.Open(name),
                          has_target_world, std::move(handler));
      });
}

StreamOr Authorizer::RunHandler(const MethodPolicy& policy,
                                const CallContextPtr& call,
                                const absl::StatusOr<WorldPtr>& world,
                                bool has_target_world,
                                BoundHandler handler) const {
  if (call->principal().is_world_scoped()) {
    // Return the same error whether or not another world has reused the name,
    // so that the token's holder cannot tell.
    if (absl::IsNotFound(world.status())) return WorldDeletedError();
    TERRANE_RETURN_IF_ERROR(world.status());
    TERRANE_RETURN_IF_ERROR(CheckTokenNotRevoked(call->principal(), **world));
  }
  TERRANE_RETURN_IF_ERROR(world.status());
  TERRANE_ASSIGN_OR_RETURN(std::unique_ptr<Stream> stream, handler());
  if (IsUnary(*policy.descriptor)) return stream;

  // Watch has its own idle timeout, and revalidates its target world itself.
  const bool is_watch = IsBidiStreaming(*policy.descriptor);
  if (*world != nullptr && !(is_watch && has_target_world))
    stream = AddRevocationCheck(saved_worlds_, call, *world, std::move(stream));
  return is_watch ? std::move(stream)
                  : AddIdleTimeout(idle_timeout_, call, std::move(stream));
}

}  // namespace terrane
