#include "client/cli/command_group.h"

#include <cstddef>

#include "client/cli/flags.h"

namespace terrane::cli {
namespace {

// With an unset shell variable, `--seed $SEED --reveal-seed` would take the
// second flag as the seed.
void RejectFlagsAsValues(const CLI::App& command) {
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& value : option->results()) {
      if (value.starts_with("--") && command.get_option_no_throw(value.substr(
                                         0, value.find('='))) != nullptr)
        throw CLI::ValidationError(
            option->get_name(), "needs a value, but is followed by the flag " +
                                    value.substr(0, value.find('=')));
    }
  }
}

// CLI11 2.4 ignores an environment variable with an invalid value. Applying
// each variable again makes it throw.
void ValidateEnvironmentVariables(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    const std::string value = GetEnvironmentVariable(option->get_envname());
    if (option->count() == 0 && !value.empty())
      option->add_result(value)->run_callback();
  }
}

}  // namespace

CommandGroup CommandGroup::AddGroup(const std::string& name,
                                    const std::string& help) {
  return {*app_.add_subcommand(name, help)->require_subcommand(1), selected_};
}

void CommandGroup::AddSubcommand(
    const std::string& name, const std::string& help,
    const std::function<void(CLI::App&)>& declare_flags,
    const Command& command) {
  CLI::App& app = *app_.add_subcommand(name, help);
  // Declare flags only for the selected command: some defaults require I/O.
  app.preparse_callback([&app, declare_flags](size_t) { declare_flags(app); });
  app.callback([&app, &selected = selected_, command] {
    RejectFlagsAsValues(app);
    ValidateEnvironmentVariables(app);
    selected = command;
  });
}

}  // namespace terrane::cli
