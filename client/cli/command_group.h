#ifndef TERRANE_CLIENT_CLI_COMMAND_GROUP_H_
#define TERRANE_CLIENT_CLI_COMMAND_GROUP_H_

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "client/cli/local_server.h"

namespace terrane::cli {

// A command whose flags have been parsed.
using Command = std::function<absl::Status(const LocalServer&)>;

// Registers commands with the program, or with a parent such as `world`.
class CommandGroup {
 public:
  // Parsing `app` stores the command that the arguments select in `selected`.
  CommandGroup(CLI::App& app, Command& selected)
      : app_(app), selected_(selected) {}

  CommandGroup AddGroup(const std::string& name, const std::string& help);

  // `Flags` has `void Declare(CLI::App&)`, which binds its fields to flags.
  // `run` may take a `const LocalServer&` after the flags.
  template <typename Flags, typename... Local>
  void AddCommand(const std::string& name, const std::string& help,
                  absl::Status (*run)(const Flags&, const Local&...)) {
    const auto flags = std::make_shared<Flags>();
    AddSubcommand(
        name, help, [flags](CLI::App& app) { flags->Declare(app); },
        [flags, run]([[maybe_unused]] const LocalServer& local) {
          return run(*flags, static_cast<const Local&>(local)...);
        });
  }

 private:
  void AddSubcommand(const std::string& name, const std::string& help,
                     const std::function<void(CLI::App&)>& declare_flags,
                     const Command& command);

  CLI::App& app_;
  Command& selected_;
};

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_COMMAND_GROUP_H_
