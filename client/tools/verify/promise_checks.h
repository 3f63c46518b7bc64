#ifndef TERRANE_CLIENT_TOOLS_VERIFY_PROMISE_CHECKS_H_
#define TERRANE_CLIENT_TOOLS_VERIFY_PROMISE_CHECKS_H_

#include <vector>

#include "absl/status/status.h"
#include "client/tools/verify/verifier.h"
#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/world.pb.h"

// One function per kind of promise. Each reports violations to `verifier`, and
// returns an error only if tiles cannot be fetched.
namespace terrane::client {

// connectivity_checks.cc
absl::Status CheckOneRegion(const v1::Promise& promise, Verifier& verifier);
absl::Status CheckSafeSpawn(const v1::Promise& promise, Verifier& verifier);
absl::Status CheckReachable(const v1::Promise& promise, Verifier& verifier);
absl::Status CheckNearSpawn(const v1::Promise& promise, Verifier& verifier);

// side_view_checks.cc
absl::Status CheckSurfaceSpawn(const v1::Promise& promise, Verifier& verifier);
absl::Status CheckGrounded(const v1::Promise& promise, Verifier& verifier);
absl::Status CheckHeld(const v1::Promise& promise, Verifier& verifier);

// track_checks.cc. Also checks the world's `track_obstacle` promises.
absl::Status CheckTrack(const v1::Promise& promise, Verifier& verifier);

// seam_checks.cc. Each object must be listed identically by all `chunks` that
// it overlaps, and by no other.
void CheckSeams(const std::vector<v1::Chunk>& chunks, Verifier& verifier);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_VERIFY_PROMISE_CHECKS_H_
