#ifndef TERRANE_SERVER_SERVICE_AUTH_WORLD_TOKENS_H_
#define TERRANE_SERVER_SERVICE_AUTH_WORLD_TOKENS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "server/rpc/principal.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane::stored {
class Definition;
}  // namespace terrane::stored

namespace terrane::v1 {
class RevokeTokensRequest;
}  // namespace terrane::v1

// The issuing and revocation of world-scoped tokens, whose state is in the
// world's definition.
namespace terrane {

// Returns the principal of a new token, with a new token id. `generation` is
// the definition's current token generation.
Principal MakeTokenPrincipal(Principal::Role role,
                             const std::string& world_name,
                             const std::string& world_id, uint64_t generation,
                             Principal::Clock::time_point expiry);

// Fails if the token of `principal` has been revoked, or is for a deleted
// world. The other arguments describe the world that now has the token's world
// name. The admin always passes.
absl::Status CheckTokenNotRevoked(const Principal& principal,
                                  const std::string& world_id,
                                  const stored::Definition& definition);
absl::Status CheckTokenNotRevoked(const Principal& principal,
                                  const ResolvedWorld& world);

// Whether `principal` may see the seed, and the data that would reveal it.
bool MaySeeSeed(const Principal& principal, const ResolvedWorld& world);

absl::Status ApplyRevocation(const v1::RevokeTokensRequest& request,
                             const Principal& revoker,
                             stored::Definition& definition);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_WORLD_TOKENS_H_
