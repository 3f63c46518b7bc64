#ifndef TERRANE_COMMON_ERROR_FORMAT_H_
#define TERRANE_COMMON_ERROR_FORMAT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

// The shared formats of error messages.

namespace terrane {

// Returns user input in double quotes, escaped, and truncated to 80 bytes.
std::string Quote(std::string_view text);

// Returns `; did you mean "x"?` for the element of `known_names` that is
// closest to `name`, if any is close. A short `known_names` is listed in full.
std::string SuggestName(std::string_view name,
                        std::span<const std::string> known_names);

// Returns `unknown <category> "<name>"`, followed by SuggestName().
std::string FormatUnknownName(std::string_view category, std::string_view name,
                              std::span<const std::string> known_names);

// Returns INVALID_ARGUMENT unless `min <= value <= max`, with the message
// `<parameter> is <value>; it must be from <min> to <max>`.
absl::Status CheckRange(std::string_view parameter, int64_t value, int64_t min,
                        int64_t max);

}  // namespace terrane

#endif  // TERRANE_COMMON_ERROR_FORMAT_H_
