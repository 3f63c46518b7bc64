#include "server/service/auth/authorized_resolver.h"

#include "common/format.h"
#include "common/status_macros.h"
#include "server/service/auth/world_tokens.h"

namespace terrane {
namespace {

absl::Status CheckRefAllowed(const v1::WorldRef& ref, const CallContext& call) {
  // With a name, `recipe_text` is invalid for every role; the resolver says so.
  return ref.name().empty() ? CheckRecipeTextAllowed(ref.recipe_text(), call)
                            : absl::OkStatus();
}

}  // namespace

absl::Status CheckRecipeTextAllowed(std::string_view recipe_text,
                                    const CallContext& call) {
  if (recipe_text.empty() || call.is_admin()) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "recipe_text needs the admin token; otherwise put the file in the "
      "server's --recipes directory and request it by name");
}

AuthorizedResolver::AuthorizedResolver(WorldResolver& resolver,
                                       const ServiceOptions& options)
    : resolver_(resolver),
      max_plan_side_(options.max_plan_side),
      // With --allow-create anyone can get an owner's token, so it earns no
      // exemption.
      min_exempt_role_(options.allow_create ? Principal::Role::kAdmin
                                            : Principal::Role::kReader) {}

absl::StatusOr<WorldPtr> AuthorizedResolver::Find(
    const v1::WorldRef& ref, const CallContext& call) const {
  TERRANE_RETURN_IF_ERROR(CheckRefAllowed(ref, call));
  TERRANE_ASSIGN_OR_RETURN(WorldPtr world, resolver_.Find(ref));
  if (world) TERRANE_RETURN_IF_ERROR(CheckWorld(*world, ref, call.principal()));
  return world;
}

absl::StatusOr<WorldPtr> AuthorizedResolver::Resolve(
    const v1::WorldRef& ref, const CallContext& call) const {
  TERRANE_RETURN_IF_ERROR(CheckRefAllowed(ref, call));
  TERRANE_ASSIGN_OR_RETURN(WorldPtr world, resolver_.Resolve(ref));
  TERRANE_RETURN_IF_ERROR(CheckWorld(*world, ref, call.principal()));
  return world;
}

absl::Status AuthorizedResolver::CheckWorld(const ResolvedWorld& world,
                                            const v1::WorldRef& ref,
                                            const Principal& principal) const {
  // The Authorizer has checked this too, but the world may have changed since.
  if (world.saved())
    TERRANE_RETURN_IF_ERROR(CheckTokenNotRevoked(principal, world));
  if (!ref.fingerprint().empty() && ref.fingerprint() != world.fingerprint()) {
    return absl::FailedPreconditionError(Format(
        "the world's fingerprint is {}, not {}: its recipe or settings differ",
        world.fingerprint(), ref.fingerprint()));
  }
  // A saved world's plan size was checked when it was created.
  if (world.saved()) return absl::OkStatus();
  const int64_t tile_count = world.description().global_plan_tile_count;
  if (principal.role < min_exempt_role_ &&
      tile_count > max_plan_side_ * max_plan_side_) {
    return absl::PermissionDeniedError(Format(
        "this world needs a whole-map plan of {0} tiles, and the limit for "
        "this caller is {1}x{1}; raise --max-plan-side to allow more",
        tile_count, max_plan_side_));
  }
  return absl::OkStatus();
}

}  // namespace terrane
