#include "server/rpc/error_text.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "common/utf8.h"

namespace terrane {

std::string GetConnectCodeName(absl::StatusCode code) {
  if (code == absl::StatusCode::kCancelled) return "canceled";
  return absl::AsciiStrToLower(absl::StatusCodeToString(code));
}

std::string TruncateErrorMessage(const absl::Status& error) {
  // A message may quote the request. gRPC clients discard a status whose
  // headers exceed 8 KiB, and percent-encoding can triple the length.
  constexpr size_t kMaxBytes = 2000;
  std::string message(error.message());
  if (message.size() <= kMaxBytes) return message;
  return std::string(TruncateUtf8(message, kMaxBytes)) + "...";
}

std::string QuoteJsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false,
                                   nlohmann::json::error_handler_t::replace);
}

}  // namespace terrane
