#ifndef TERRANE_CLIENT_TOOLS_VERIFY_VERIFIER_H_
#define TERRANE_CLIENT_TOOLS_VERIFY_VERIFIER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/cpp/client.h"
#include "client/tools/verify/tile_region.h"
#include "client/tools/verify/verify.h"

namespace terrane::client {

// Return a promise's parameter, or 0 or an empty list if it is absent.
int64_t GetNumberParameter(const v1::Promise& promise, const std::string& name);
std::vector<std::string> GetNamesParameter(const v1::Promise& promise,
                                           const std::string& name);

// The state of one world's verification: fetches tiles and collects violations.
class Verifier {
 public:
  // `area` lies within the world.
  Verifier(const Client& client, const v1::WorldRef& ref,
           const v1::World& world, v1::Area area)
      : client_(client), ref_(ref), world_(world), area_(std::move(area)) {}

  const v1::World& world() const { return world_; }
  const v1::Area& area() const { return area_; }
  Cell spawn() const { return {world_.spawn().x(), world_.spawn().y()}; }

  // Calls `check` with a region that contains every tile of the world within
  // `margin` of `core`.
  absl::Status CheckWithMargin(const v1::Area& core, int64_t margin,
                               absl::FunctionRef<void(TileRegion&)> check);
  // Repeats CheckWithMargin() with a doubling margin while `check` calls
  // ReportTentativeViolation(). A tentative violation at `max_margin` is final.
  absl::Status CheckWithGrowingMargin(
      const v1::Area& core, int64_t max_margin,
      absl::FunctionRef<void(TileRegion&)> check);

  // Returns whether the world has an object of `kind` in the smallest circle
  // around `area`.
  absl::StatusOr<bool> HasObjectNear(const std::string& kind,
                                     const v1::Area& area) const;

  // Sets the promise that subsequent violations belong to.
  void BeginPromise(const std::string& promise);
  void ReportViolation(Cell cell, const std::string& cause);
  // Reports a violation that a larger margin might resolve.
  void ReportTentativeViolation(Cell cell, const std::string& cause);
  // Reports a violation and returns false if the world has no spawn.
  bool CheckHasSpawn();
  const std::vector<Violation>& violations() const { return violations_; }

 private:
  const Client& client_;
  const v1::WorldRef& ref_;
  const v1::World& world_;
  v1::Area area_;
  std::unique_ptr<TileRegion> tile_region_;  // Cached for the next check.
  std::string promise_;
  std::vector<Violation> violations_;
  size_t first_violation_index_ = 0;  // Of the current promise.
  bool has_tentative_violation_ = false;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_VERIFY_VERIFIER_H_
