#ifndef TERRANE_CLIENT_CLI_CONNECT_H_
#define TERRANE_CLIENT_CLI_CONNECT_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/flags.h"
#include "client/cli/local_server.h"
#include "client/cpp/client.h"
#include "terrane/v1/world.pb.h"

// Selects a command's server and token.
namespace terrane::cli {

bool RequiresToken(const v1::WorldRef& ref);

// Returns the token from the flags or the environment. Without one, if
// `required` is set and `address` is that of the data directory's running
// server on loopback, returns that directory's admin token, and replaces a host
// name in `address` by the verified address. Otherwise returns "".
absl::StatusOr<std::string> SelectToken(const TokenFlags& flags,
                                        std::string& address, bool required);

// Connects to a running server.
absl::StatusOr<client::Client> ConnectRemote(const ServerFlags& flags,
                                             bool requires_token = true);

// Starts an in-process server, unless `flags` has an address or `ref` names a
// saved world.
absl::StatusOr<client::Client> Connect(const ServerFlags& flags,
                                       const LocalServer& local,
                                       const v1::WorldRef& ref = {});

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_CONNECT_H_
