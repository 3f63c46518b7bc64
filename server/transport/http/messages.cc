#include "server/transport/http/messages.h"

#include <charconv>
#include <cstddef>
#include <cstdint>

#include "absl/strings/str_split.h"
#include "common/status_macros.h"

namespace terrane::http {
namespace {

absl::StatusOr<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    uint8_t byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr !=
        digits.begin() + 2) {
      return absl::InvalidArgumentError(
          "the query has a % without two hex digits after it");
    }
    decoded += static_cast<char>(byte);
    i += 2;
  }
  return decoded;
}

}  // namespace

absl::StatusOr<std::map<std::string, std::string>> ParseQuery(
    std::string_view target) {
  using Pair = std::pair<std::string, std::string>;
  const Pair path_and_query =
      absl::StrSplit(std::string(target), absl::MaxSplits('?', 1));
  std::map<std::string, std::string> parameters;
  for (const auto part : absl::StrSplit(path_and_query.second, '&')) {
    const Pair pair = absl::StrSplit(part, absl::MaxSplits('=', 1));
    TERRANE_ASSIGN_OR_RETURN(parameters[pair.first],
                             PercentDecode(pair.second));
  }
  return parameters;
}

}  // namespace terrane::http
