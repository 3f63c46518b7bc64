#ifndef TERRANE_SERVER_SERVICE_AUTH_AUTHORIZER_H_
#define TERRANE_SERVER_SERVICE_AUTH_AUTHORIZER_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/rpc/call_context.h"
#include "server/rpc/method.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/auth/method_policy.h"
#include "server/service/auth/token_codec.h"
#include "server/service/scheduling/idle_timer.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/service_options.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world_registry.h"

namespace terrane {

// Authenticates every call and checks its permission before its handler runs.
// Thread-safe.
class Authorizer {
 public:
  Authorizer(const ServiceOptions& options, TokenCodec& tokens,
             SavedWorldRegistry& saved_worlds, SchedulerSet& schedulers,
             IdleTimeout idle_timeout);

  // Returns a method that parses a `Handler::Request`, enforces `policy` on the
  // RequestTarget that `get_target` extracts, and then calls
  // `handler.Handle()`.
  template <typename GetTarget, typename Handler>
  Method WrapHandler(const MethodPolicy& policy, GetTarget get_target,
                     Handler handler) const {
    return BuildMethod(
        policy,
        [this, policy, get_target, handler](
            const CallContextPtr& call, std::string_view bytes) -> StreamOr {
          typename Handler::Request request;
          TERRANE_RETURN_IF_ERROR(
              Authenticate(*call, call->GetAuthorization()));
          TERRANE_RETURN_IF_ERROR(ParseRequest(
              bytes, GetRequestLimit(policy, call->principal()), request));
          const RequestTarget target = get_target(request);
          if (!target.token.empty())
            TERRANE_RETURN_IF_ERROR(
                Authenticate(*call, "Bearer " + std::string(target.token)));
          call->set_reply_is_immutable(target.is_immutable);
          return Authorize(
              policy, call, target.world_name,
              [handler, call, request = std::move(request)]() mutable {
                return handler.Handle(call, std::move(request));
              });
        });
  }

 private:
  using BoundHandler = absl::AnyInvocable<StreamOr()>;

  static size_t GetRequestLimit(const MethodPolicy& policy,
                                const Principal& principal) {
    return policy.max_request_bytes +
           (principal.role == Principal::Role::kAdmin ? kMaxRecipeBytes : 0);
  }

  Method BuildMethod(const MethodPolicy& policy,
                     decltype(Method::start) start) const;
  // Implements Method::preauthorize.
  absl::Status Preauthorize(
      const MethodPolicy& policy,
      std::optional<std::string_view> authorization) const;

  // Sets the principal of `call` from `authorization`, if that is present.
  absl::Status Authenticate(
      CallContext& call, std::optional<std::string_view> authorization) const;
  // Reads no world, so that a rejection does not reveal whether one exists.
  absl::Status CheckRole(const MethodPolicy& policy, const Principal& principal,
                         const std::string& world_name) const;
  // Checks the role, opens the saved world that the call depends on, if any,
  // and continues with RunHandler().
  StreamOr Authorize(const MethodPolicy& policy, const CallContextPtr& call,
                     const std::string& world_name, BoundHandler handler) const;
  // Checks that the token is not revoked, and runs `handler`. A streaming call
  // is wrapped so that it ends when it loses access or is idle. `world` is null
  // if the call depends on no saved world.
  StreamOr RunHandler(const MethodPolicy& policy, const CallContextPtr& call,
                      const absl::StatusOr<WorldPtr>& world,
                      bool has_target_world, BoundHandler handler) const;

  const bool require_token_;
  const bool allow_create_;
  TokenCodec& tokens_;
  SavedWorldRegistry& saved_worlds_;
  SchedulerSet& schedulers_;
  const IdleTimeout idle_timeout_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_AUTHORIZER_H_
