#ifndef TERRANE_SERVER_RPC_ERROR_TEXT_H_
#define TERRANE_SERVER_RPC_ERROR_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

// The text forms in which errors leave the server.
namespace terrane {

inline constexpr size_t kStatusCodeCount = 17;

// Returns the Connect protocol's name for `code`, such as "not_found".
std::string GetConnectCodeName(absl::StatusCode code);

// Returns the message of `error`, truncated to a length that every client
// accepts.
std::string TruncateErrorMessage(const absl::Status& error);

// Returns `text` as a JSON string literal. Invalid UTF-8 becomes U+FFFD.
std::string QuoteJsonString(std::string_view text);

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_ERROR_TEXT_H_
