#ifndef TERRANE_CLIENT_CLI_CLI_H_
#define TERRANE_CLIENT_CLI_CLI_H_

#include "absl/functional/function_ref.h"
#include "client/cli/command_group.h"
#include "client/cli/local_server.h"

namespace terrane::cli {

// Parses the arguments, runs the selected command, prints any error, and
// returns the exit code. `add_server_commands` registers the commands that
// client/ does not implement.
int RunCli(int argc, const char* const* argv, const LocalServer& local,
           absl::FunctionRef<void(CommandGroup&)> add_server_commands);

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_CLI_H_
