#include "client/tools/verify/verify.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/areas.h"
#include "client/tools/verify/promise_checks.h"
#include "common/format.h"

namespace terrane::client {
namespace {

struct PromiseChecker {
  std::string_view kind;
  absl::Status (*check)(const v1::Promise&, Verifier&);
};

constexpr PromiseChecker kCheckers[] = {
    {"one_region", CheckOneRegion},
    {"safe_spawn", CheckSafeSpawn},
    {"surface_spawn", CheckSurfaceSpawn},
    {"reachable", CheckReachable},
    {"near_spawn", CheckNearSpawn},
    {"grounded", CheckGrounded},
    {"held", CheckHeld},
    {"track", CheckTrack},
};

absl::Status CheckArea(const v1::Bounds& bounds, const v1::Area& area) {
  if (absl::Status status = CheckRegionSize(area); !status.ok()) return status;
  if (area.x() >= bounds.min_x() && area.y() >= bounds.min_y() &&
      int64_t{area.x()} + area.width() - 1 <= bounds.max_x() &&
      int64_t{area.y()} + area.height() - 1 <= bounds.max_y())
    return absl::OkStatus();
  return absl::OutOfRangeError(
      Format("the area must lie within the world, from {},{} to {},{}",
             bounds.min_x(), bounds.min_y(), bounds.max_x(), bounds.max_y()));
}

}  // namespace

absl::StatusOr<std::vector<Violation>> VerifyPromises(const Client& client,
                                                      const v1::WorldRef& ref,
                                                      const v1::World& world,
                                                      const v1::Area& area) {
  absl::Status status = CheckArea(world.bounds(), area);
  if (!status.ok()) return status;
  Verifier verifier(client, ref, world, area);
  for (const v1::Promise& promise : world.promises()) {
    if (promise.kind() == "track_obstacle") continue;  // Part of "track".
    const auto* checker =
        std::ranges::find(kCheckers, promise.kind(), &PromiseChecker::kind);
    if (checker == std::end(kCheckers)) {
      return absl::UnimplementedError(absl::StrCat(
          "this version cannot check the promise \"", promise.kind(), "\""));
    }
    verifier.BeginPromise(promise.kind());
    status = checker->check(promise, verifier);
    if (!status.ok()) return status;
  }

  v1::GetChunksRequest request = MakeGetChunksRequest(world, area);
  *request.mutable_world() = ref;
  request.mutable_world()->set_fingerprint(world.fingerprint());
  std::vector<v1::Chunk> chunks;
  status = client.GetChunks(request, [&](const v1::Chunk& chunk) {
    chunks.emplace_back(chunk).clear_tiles();
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  verifier.BeginPromise("seams");
  CheckSeams(chunks, verifier);
  return verifier.violations();
}

}  // namespace terrane::client
