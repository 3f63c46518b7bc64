#ifndef TERRANE_CLIENT_CLI_PRINT_JSON_H_
#define TERRANE_CLIENT_CLI_PRINT_JSON_H_

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace terrane::cli {

// Prints `message` in the protobuf JSON mapping, including fields with default
// values.
absl::Status PrintJson(const google::protobuf::Message& message);

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_PRINT_JSON_H_
