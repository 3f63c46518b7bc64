#ifndef TERRANE_CLIENT_CLI_FLAGS_H_
#define TERRANE_CLIENT_CLI_FLAGS_H_

#include <CLI/App.hpp>
#include <cstdint>
#include <filesystem>
#include <map>
#include <ranges>
#include <string>
#include <vector>

// The flags that several commands share, and helpers that declare
// flags.#include "absl/status/status.h"

namespace terrane::cli {

inline constexpr char kDefaultAddress[] = "127.0.0.1:50051";

enum class OutputFormat : uint8_t { kText, kJson };

// The sources of a command's token.
struct TokenFlags {
  void Declare(CLI::App& app);

  std::string text;
  std::string file;
  std::string data_directory;  // Of a server on this machine.
};

// The server that a command calls.
struct ServerFlags {
  // For a command that defaults to an in-process server.
  void Declare(CLI::App& app);
  // For a command that requires a running server.
  void DeclareRemoteOnly(CLI::App& app);

  std::string address;  // Empty selects an in-process server.
  std::filesystem::path recipe_directory;  // For the in-process server.
  TokenFlags token;
};

// The world that a command operates on.
struct WorldFlags {
  void Declare(CLI::App& app);
  // Omits --world.
  void DeclareUnsavedOnly(CLI::App& app);

  std::string recipe;  // A name or a file.
  std::string seed;
  std::vector<std::string> settings;  // Each is KEY=VALUE.
  std::string code;
  std::string name;  // Of a saved world.
};

// Returns "" if the variable is not set.
std::string GetEnvironmentVariable(const std::string& name);

// Converts "some-name" to "TERRANE_SOME_NAME".
std::string ToEnvironmentVariableName(const std::string& flag_name);

// Follows the XDG base directory specification. Returns an empty path if the
// user has no home directory.
std::filesystem::path GetDefaultDataDirectory();

// Adds --<name>, which can also be set by its environment variable.
template <typename Value>
CLI::Option* AddEnvironmentFlag(CLI::App& app, const std::string& name,
                                Value& value, const std::string& help) {
  return app.add_option("--" + name, value, help)
      ->capture_default_str()
      ->envname(ToEnvironmentVariableName(name));
}

template <typename Enum>
CLI::Option* AddEnumFlag(CLI::App& app, const std::string& flag, Enum& value,
                         const std::map<std::string, Enum>& choices,
                         const std::string& help) {
  const auto assign = [&value, choices](const std::string& name) {
    value = choices.at(name);
  };
  return app.add_option_function<std::string>(flag, assign, help)
      ->check(CLI::IsMember(std::views::keys(choices) |
                            std::ranges::to<std::vector>()));
}

CLI::Option* AddFormatFlag(
    CLI::App& app, OutputFormat& format, const std::string& flag = "--format",
    const std::string& help = "The output format (default text)");
void AddAddressFlag(CLI::App& app, const std::string& name,
                    std::string& address, const std::string& help);
void AddRecipesFlag(CLI::App& app, std::filesystem::path& directory);
void AddAreaFlag(CLI::App& app, std::string& area);
void AddOutputFlag(CLI::App& app, std::string& file, const std::string& help);
// Fails if `file` has an extension other than `extensions`, in any case,
// because that would name another format than the one written.
absl::Status CheckOutputExtension(const std::filesystem::path& file,
                                  const std::vector<std::string>& extensions);

// `flag` is "--world", or the name of a positional argument.
void AddWorldNameFlag(CLI::App& app, const std::string& flag,
                      std::string& name);

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_FLAGS_H_
