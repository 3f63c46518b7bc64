#ifndef TERRANE_SERVER_TRANSPORT_CALLS_RETRY_INFO_H_
#define TERRANE_SERVER_TRANSPORT_CALLS_RETRY_INFO_H_

#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/status.h"

// The wire forms of the retry delay of an OverloadedError().
namespace terrane {

inline constexpr std::string_view kRetryInfoType = "google.rpc.RetryInfo";

// Returns a google.rpc.RetryInfo, serialized or as JSON.
std::string SerializeRetryInfo(std::chrono::milliseconds delay);
std::string FormatRetryInfoJson(std::chrono::milliseconds delay);

// Returns a serialized google.rpc.Status that has one RetryInfo detail.
std::string SerializeStatusDetails(const absl::Status& error,
                                   std::chrono::milliseconds delay);

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_CALLS_RETRY_INFO_H_
