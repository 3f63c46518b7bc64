#ifndef TERRANE_CLIENT_TOOLS_VERIFY_VERIFY_H_
#define TERRANE_CLIENT_TOOLS_VERIFY_VERIFY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "terrane/v1/geometry.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// A position at which a promise is violated.
struct Violation {
  std::string promise;  // The promise's kind, or "seams".
  int64_t x = 0;
  int64_t y = 0;
  std::string cause;
};

inline constexpr size_t kMaxViolationsPerPromise = 5;

// Checks the world's promises and its chunk seams on the tiles that the server
// sends for `area`. Paths may leave `area`, and the spawn is checked even if it
// is outside. `world` must describe `ref`.
absl::StatusOr<std::vector<Violation>> VerifyPromises(const Client& client,
                                                      const v1::WorldRef& ref,
                                                      const v1::World& world,
                                                      const v1::Area& area);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_VERIFY_VERIFY_H_
