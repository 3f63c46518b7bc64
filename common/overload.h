#ifndef TERRANE_COMMON_OVERLOAD_H_
#define TERRANE_COMMON_OVERLOAD_H_

#include <chrono>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace terrane {

// Returns UNAVAILABLE, for a call that may succeed after `retry_delay`.
// RESOURCE_EXHAUSTED is only for limits that a retry would reach again.
absl::Status OverloadedError(
    std::string_view message,
    std::chrono::milliseconds retry_delay = std::chrono::milliseconds(500));

// Returns the delay of an OverloadedError(), or nullopt for any other status.
std::optional<std::chrono::milliseconds> GetRetryDelay(
    const absl::Status& status);

}  // namespace terrane

#endif  // TERRANE_COMMON_OVERLOAD_H_
