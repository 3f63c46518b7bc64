#include "client/cli/cli.h"

#include <algorithm>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/commands/commands.h"
#include "common/format.h"

namespace terrane::cli {
namespace {

constexpr int kFailureExitCode = 1;
constexpr int kUsageErrorExitCode = 2;

// Splits "--flag=" into "--flag" and "". CLI11 would take the next argument as
// its value.
std::vector<std::string> SplitEmptyValues(
    std::span<const char* const> arguments) {
  std::vector<std::string> result;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with("--") &&
        argument.find('=') == argument.size() - 1) {
      result.emplace_back(argument.substr(0, argument.size() - 1));
      result.emplace_back();
    } else {
      result.emplace_back(argument);
    }
  }
  return result;
}

absl::Status ParseAndRun(
    int argc, const char* const* argv, const LocalServer& local,
    absl::FunctionRef<void(CommandGroup&)> add_server_commands) {
  CLI::App app("Terrane: a world-generation server for 2D tile games",
               "terrane");
  app.set_version_flag("--version", "terrane " TERRANE_VERSION);
  app.require_subcommand(0, 1);
  Command selected;
  CommandGroup commands(app, selected);
  add_server_commands(commands);
  for (const auto add :
       {AddRecipesCommand, AddInfoCommand, AddGetCommand, AddRenderCommand,
        AddExportCommand, AddLocateCommand, AddVerifyCommand, AddWorldCommands,
        AddEditCommand, AddTokenCommands, AddLoadCommand, AddHealthCommand}) {
    add(commands);
  }

  try {
    std::vector<std::string> arguments =
        SplitEmptyValues({argv + 1, argv + argc});
    std::ranges::reverse(arguments);  // CLI11 consumes them from the back.
    app.parse(std::move(arguments));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(Format("{} (see --help)", error.what()));
  }
  if (selected) return selected(local);
  return absl::InvalidArgumentError("a command is required\n\n" + app.help());
}

}  // namespace

int RunCli(int argc, const char* const* argv, const LocalServer& local,
           absl::FunctionRef<void(CommandGroup&)> add_server_commands) {
  absl::Status status = ParseAndRun(argc, argv, local, add_server_commands);
  if (!std::cout.flush())
    status.Update(absl::DataLossError("cannot write to standard output"));
  if (status.ok()) return 0;
  std::println(
      std::cerr, "terrane: {}{}", status.message(),
      absl::IsUnauthenticated(status) ? " (see --token in --help)" : "");
  const bool is_usage_error = absl::IsInvalidArgument(status) ||
                              absl::IsNotFound(status) ||
                              absl::IsOutOfRange(status);
  return is_usage_error ? kUsageErrorExitCode : kFailureExitCode;
}

}  // namespace terrane::cli
