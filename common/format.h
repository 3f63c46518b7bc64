#ifndef TERRANE_COMMON_FORMAT_H_
#define TERRANE_COMMON_FORMAT_H_

// Include this header instead of <format> or <print>. Without its formatters,
// an absl::string_view is formatted as a range: ['b', 'a', 'd'].

#include <format>
#include <ostream>
#include <print>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#ifndef ABSL_USES_STD_STRING_VIEW
template <>
struct std::formatter<absl::string_view> : std::formatter<std::string_view> {
  auto format(absl::string_view text, std::format_context& context) const {
    return std::formatter<std::string_view>::format({text.data(), text.size()},
                                                    context);
  }
};
#endif

// Formats a status as operator<< does: "NOT_FOUND: message".
template <>
struct std::formatter<absl::Status> : std::formatter<std::string_view> {
  auto format(const absl::Status& status, std::format_context& context) const {
    return std::formatter<std::string_view>::format(status.ToString(), context);
  }
};

namespace terrane {

// Calls std::vformat.
std::string VFormat(std::string_view format, std::format_args arguments);

// Equivalent to std::format, but out of line: libstdc++ instantiates its whole
// formatting engine in each translation unit that calls std::format, which
// takes about 4 seconds to compile.
template <typename... Args>
std::string Format(std::format_string<Args...> format, Args&&... arguments) {
  return VFormat(format.get(), std::make_format_args(arguments...));
}

}  // namespace terrane

#endif  // TERRANE_COMMON_FORMAT_H_
