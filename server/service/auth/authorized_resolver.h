#ifndef TERRANE_SERVER_SERVICE_AUTH_AUTHORIZED_RESOLVER_H_
#define TERRANE_SERVER_SERVICE_AUTH_AUTHORIZED_RESOLVER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/rpc/call_context.h"
#include "server/rpc/principal.h"
#include "server/service/service_options.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/world_resolver.h"
#include "terrane/v1/world.pb.h"

namespace terrane {

// Returns PERMISSION_DENIED if `recipe_text` is set by anyone but the admin.
absl::Status CheckRecipeTextAllowed(std::string_view recipe_text,
                                    const CallContext& call);

// Resolves a WorldRef on behalf of a call, and applies the checks that depend
// on the resolved world: token revocation, the pinned fingerprint and the limit
// on whole-map plans. Thread-safe.
class AuthorizedResolver {
 public:
  AuthorizedResolver(WorldResolver& resolver, const ServiceOptions& options);

  // Never blocks. Returns null if the world is not in memory.
  absl::StatusOr<WorldPtr> Find(const v1::WorldRef& ref,
                                const CallContext& call) const;

  // May compile a recipe or read the store, so it must run on a worker.
  absl::StatusOr<WorldPtr> Resolve(const v1::WorldRef& ref,
                                   const CallContext& call) const;

 private:
  absl::Status CheckWorld(const ResolvedWorld& world, const v1::WorldRef& ref,
                          const Principal& principal) const;

  WorldResolver& resolver_;
  const int64_t max_plan_side_;
  // The lowest role that is exempt from `max_plan_side_`.
  const Principal::Role min_exempt_role_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_AUTHORIZED_RESOLVER_H_
