#include "common/overload.h"

#include <string>

#include "absl/strings/cord.h"

namespace terrane {
namespace {

constexpr char kRetryDelayPayload[] = "terrane/retry_delay_ms";

}  // namespace

absl::Status OverloadedError(std::string_view message,
                             std::chrono::milliseconds retry_delay) {
  absl::Status status = absl::UnavailableError(std::string(message));
  // Not an rvalue: Clang and GCC mangle that constructor of Cord differently.
  const std::string delay_text = std::to_string(retry_delay.count());
  status.SetPayload(kRetryDelayPayload, absl::Cord(delay_text));
  return status;
}

std::optional<std::chrono::milliseconds> GetRetryDelay(
    const absl::Status& status) {
  const auto payload = status.GetPayload(kRetryDelayPayload);
  if (!payload) return std::nullopt;
  return std::chrono::milliseconds(std::stoll(std::string(*payload)));
}

}  // namespace terrane
