#include "server/service/auth/world_tokens.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <set>

#include "common/format.h"
#include "server/service/limits.h"
#include "server/service/random_bits.h"
#include "server/service/worlds/saved_world.h"
#include "stored.pb.h"
#include "terrane/v1/token_messages.pb.h"

namespace terrane {
namespace {

constexpr size_t kTokenIdBytes = 26;

// A token id starts with the token's expiry, so ids sort by expiry and expired
// ones can be pruned from the revocation list.
std::string FormatTokenIdPrefix(Principal::Clock::time_point expiry) {
  return Format("{:010x}", Principal::Clock::to_time_t(expiry));
}

bool IsTokenId(const std::string& id) {
  return id.size() == kTokenIdBytes &&
         id.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

Principal MakeTokenPrincipal(Principal::Role role,
                             const std::string& world_name,
                             const std::string& world_id, uint64_t generation,
                             Principal::Clock::time_point expiry) {
  expiry = std::chrono::ceil<std::chrono::seconds>(expiry);
  return {.role = role,
          .world_name = world_name,
          .world_id = world_id,
          .token_id = Format("{}{:016x}", FormatTokenIdPrefix(expiry),
                             GenerateRandomBits()),
          .generation = generation,
          .expiry = expiry};
}

absl::Status CheckTokenNotRevoked(const Principal& principal,
                                  const std::string& world_id,
                                  const stored::Definition& definition) {
  if (principal.role == Principal::Role::kAdmin) return absl::OkStatus();
  if (principal.world_id != world_id) return WorldDeletedError();
  // Greater too, because this replica may not have seen the newest generation
  // yet.
  const bool generation_is_valid =
      principal.generation >= definition.token_generation() ||
      principal.token_id == definition.spared_token_id();
  const auto& revoked = definition.revoked_token_ids();
  if (generation_is_valid &&
      !std::ranges::binary_search(revoked, principal.token_id))
    return absl::OkStatus();
  return absl::UnauthenticatedError("the token has been revoked");
}

absl::Status CheckTokenNotRevoked(const Principal& principal,
                                  const ResolvedWorld& world) {
  return CheckTokenNotRevoked(principal, world.saved()->id_text(),
                              *world.definition());
}

bool MaySeeSeed(const Principal& principal, const ResolvedWorld& world) {
  return world.saved() == nullptr ||
         principal.role >= Principal::Role::kOwner ||
         world.definition()->reveal_seed();
}

absl::Status ApplyRevocation(const v1::RevokeTokensRequest& request,
                             const Principal& revoker,
                             stored::Definition& definition) {
  if (!request.all() && request.token_ids().empty())
    return absl::InvalidArgumentError("set `token_ids` or `all`");
  if (!std::ranges::all_of(request.token_ids(), IsTokenId)) {
    return absl::InvalidArgumentError(
        Format("each of `token_ids` must be the {} hex digits of a token's id, "
               "not the token itself",
               kTokenIdBytes));
  }
  const std::string& spared_id = request.spared_token_id();
  if (!spared_id.empty() && (!request.all() || !IsTokenId(spared_id) ||
                             spared_id == revoker.token_id)) {
    return absl::InvalidArgumentError(
        "`spared_token_id` requires `all`, and must be the id of a token other "
        "than the caller's");
  }
  if (request.all()) {
    definition.set_token_generation(definition.token_generation() + 1);
    definition.set_spared_token_id(spared_id);
    definition.clear_revoked_token_ids();
  }
  std::set<std::string> ids(request.token_ids().begin(),
                            request.token_ids().end());
  ids.insert(definition.revoked_token_ids().begin(),
             definition.revoked_token_ids().end());
  // Keep ids for kMaxClockSkew after their expiry, because replicas' clocks
  // differ.
  constexpr std::chrono::hours kMaxClockSkew(1);
  ids.erase(ids.begin(), ids.lower_bound(FormatTokenIdPrefix(
                             Principal::Clock::now() - kMaxClockSkew)));
  if (ids.size() > kMaxRevokedTokens) {
    return absl::ResourceExhaustedError(
        Format("the world is at its limit of {} revoked tokens that "
               "have not expired; revoking `all` clears the list",
               kMaxRevokedTokens));
  }
  definition.mutable_revoked_token_ids()->Assign(ids.begin(), ids.end());
  return absl::OkStatus();
}

}  // namespace terrane
