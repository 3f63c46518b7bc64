#include "client/tools/verify/verifier.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/areas.h"

namespace terrane::client {

int64_t GetNumberParameter(const v1::Promise& promise,
                           const std::string& name) {
  const auto found = promise.numbers().find(name);
  return found == promise.numbers().end() ? 0 : found->second;
}

std::vector<std::string> GetNamesParameter(const v1::Promise& promise,
                                           const std::string& name) {
  const auto found = promise.names().find(name);
  if (found == promise.names().end()) return {};
  return {found->second.names().begin(), found->second.names().end()};
}

absl::Status Verifier::CheckWithMargin(
    const v1::Area& core, int64_t margin,
    absl::FunctionRef<void(TileRegion&)> check) {
  const v1::Bounds& bounds = world_.bounds();
  const Cell low = {std::max<int64_t>(core.x() - margin, bounds.min_x()),
                    std::max<int64_t>(core.y() - margin, bounds.min_y())};
  const Cell high = {
      std::min<int64_t>(margin + core.x() + core.width() - 1, bounds.max_x()),
      std::min<int64_t>(margin + core.y() + core.height() - 1, bounds.max_y())};
  if (!tile_region_ || !Contains(tile_region_->area(), low) ||
      !Contains(tile_region_->area(), high)) {
    tile_region_.reset();
    absl::StatusOr<Region> region = ReadRegion(
        client_, ref_, world_,
        MakeArea(low.x, low.y, high.x - low.x + 1, high.y - low.y + 1));
    if (!region.ok()) return region.status();
    tile_region_ = std::make_unique<TileRegion>(world_, *std::move(region));
  }
  check(*tile_region_);
  return absl::OkStatus();
}

absl::Status Verifier::CheckWithGrowingMargin(
    const v1::Area& core, int64_t max_margin,
    absl::FunctionRef<void(TileRegion&)> check) {
  constexpr int64_t kFirstMargin = 32;
  const size_t before = violations_.size();
  for (int64_t margin = kFirstMargin;; margin *= 2) {
    has_tentative_violation_ = false;
    absl::Status status =
        CheckWithMargin(core, std::min(margin, max_margin), check);
    if (!status.ok() || !has_tentative_violation_ || margin >= max_margin)
      return status;
    violations_.resize(before);
  }
}

absl::StatusOr<bool> Verifier::HasObjectNear(const std::string& kind,
                                             const v1::Area& area) const {
  v1::LocateRequest request;
  *request.mutable_world() = ref_;
  request.set_kind(kind);
  request.mutable_origin()->set_x(area.x() + (area.width() / 2));
  request.mutable_origin()->set_y(area.y() + (area.height() / 2));
  request.set_max_distance(
      static_cast<int32_t>(std::hypot(area.width(), area.height()) / 2) + 1);
  const absl::StatusOr<v1::LocateResponse> response = client_.Locate(request);
  if (!response.ok()) return response.status();
  return response->has_object();
}

void Verifier::BeginPromise(const std::string& promise) {
  promise_ = promise;
  first_violation_index_ = violations_.size();
}

void Verifier::ReportViolation(Cell cell, const std::string& cause) {
  if (violations_.size() - first_violation_index_ < kMaxViolationsPerPromise)
    violations_.push_back({promise_, cell.x, cell.y, cause});
}

void Verifier::ReportTentativeViolation(Cell cell, const std::string& cause) {
  has_tentative_violation_ = true;
  ReportViolation(cell, cause);
}

bool Verifier::CheckHasSpawn() {
  if (!world_.has_spawn()) {
    ReportViolation(
        {area_.x() + (area_.width() / 2), area_.y() + (area_.height() / 2)},
        "there is no spawn: " + world_.no_spawn_reason());
  }
  return world_.has_spawn();
}

}  // namespace terrane::client
