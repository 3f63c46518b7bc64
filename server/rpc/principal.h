#ifndef TERRANE_SERVER_RPC_PRINCIPAL_H_
#define TERRANE_SERVER_RPC_PRINCIPAL_H_

#include <chrono>
#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace terrane {

// The authenticated identity and role of a client.
struct Principal {
  using Clock = std::chrono::system_clock;

  // In ascending order: each role has the permissions of those before it.
  enum class Role : uint8_t { kAnonymous, kReader, kEditor, kOwner, kAdmin };

  absl::Status CheckNotExpired(Clock::time_point now) const {
    return now < expiry ? absl::OkStatus()
                        : absl::UnauthenticatedError("the token has expired");
  }

  bool is_world_scoped() const {
    return role != Role::kAnonymous && role != Role::kAdmin;
  }

  Role role = Role::kAnonymous;
  // The next four fields are set only if is_world_scoped().
  std::string world_name;
  std::string world_id;
  std::string token_id;
  // The world's token generation when the token was issued.
  uint64_t generation = 0;
  Clock::time_point expiry = Clock::time_point::max();
};

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_PRINCIPAL_H_
