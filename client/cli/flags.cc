#include "client/cli/flags.h"

#include <cstddef>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "common/format.h"

namespace terrane::cli {
namespace {

// Returns an error message, or "". gRPC would default a missing port to 443,
// and wrap a port above 65535.
std::string ValidateAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  const bool valid = colon != std::string::npos && colon > 0 &&
                     absl::SimpleAtoi(address.substr(colon + 1), &port) &&
                     port <= UINT16_MAX;
  return valid ? ""
               : Format("\"{}\" is not HOST:PORT, such as {}", address,
                        kDefaultAddress);
}

}  // namespace

void TokenFlags::Declare(CLI::App& app) {
  // An unset shell variable must not silently select the admin token.
  const auto require_non_empty = [](const std::string& value) {
    return value.empty() ? "is empty" : "";
  };
  app.add_option("--token", text,
                 "The token to send to the server (default: TERRANE_TOKEN)")
      ->check(require_non_empty)
      ->type_name("TOKEN");
  app.add_option("--token-file", file,
                 "A file that contains the token (default: TERRANE_TOKEN_FILE)")
      ->check(require_non_empty)
      ->type_name("FILE");
  data_directory = GetDefaultDataDirectory();
  AddEnvironmentFlag(app, "data", data_directory,
                     "A local server's data directory, whose admin token is "
                     "used if no token is given")
      ->type_name("DIR");
}

void ServerFlags::Declare(CLI::App& app) {
  AddAddressFlag(app, "server", address,
                 "Call this server instead of an in-process one");
  AddRecipesFlag(app, recipe_directory);
  token.Declare(app);
}

void ServerFlags::DeclareRemoteOnly(CLI::App& app) {
  address = kDefaultAddress;
  AddAddressFlag(app, "server", address, "The server to call");
  token.Declare(app);
}

void WorldFlags::DeclareUnsavedOnly(CLI::App& app) {
  app.add_option("--recipe", recipe,
                 "A recipe's name, or a .toml file (default overworld)")
      ->type_name("NAME|FILE");
  app.add_option("--seed", seed, "An integer or any text");
  app.add_option("--set", settings, "Override a setting of the recipe")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--code", code,
                 "A seed code, instead of --recipe, --seed and --set");
}

void WorldFlags::Declare(CLI::App& app) {
  DeclareUnsavedOnly(app);
  app.add_option("--world", name,
                 "A saved world, instead of --recipe, --seed, --set and --code")
      ->type_name("NAME");
}

std::string GetEnvironmentVariable(const std::string& name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::string ToEnvironmentVariableName(const std::string& flag_name) {
  return "TERRANE_" +
         absl::AsciiStrToUpper(absl::StrReplaceAll(flag_name, {{"-", "_"}}));
}

std::filesystem::path GetDefaultDataDirectory() {
  const std::filesystem::path data = GetEnvironmentVariable("XDG_DATA_HOME");
  if (data.is_absolute()) return data / "terrane";
  const std::filesystem::path home = GetEnvironmentVariable("HOME");
  if (home.is_absolute()) return home / ".local/share/terrane";
  return {};
}

CLI::Option* AddFormatFlag(CLI::App& app, OutputFormat& format,
                           const std::string& flag, const std::string& help) {
  return AddEnumFlag(
      app, flag, format,
      {{"text", OutputFormat::kText}, {"json", OutputFormat::kJson}}, help);
}

void AddAddressFlag(CLI::App& app, const std::string& name,
                    std::string& address, const std::string& help) {
  AddEnvironmentFlag(app, name, address, help)
      ->type_name("HOST:PORT")
      ->check(ValidateAddress);
}

void AddRecipesFlag(CLI::App& app, std::filesystem::path& directory) {
  AddEnvironmentFlag(
      app, "recipes", directory,
      "A directory of NAME.toml recipes, in addition to the presets")
      ->type_name("DIR")
      ->default_str("");
}

void AddAreaFlag(CLI::App& app, std::string& area) {
  app.add_option("--area", area,
                 "In tiles (default: all of a bounded world, or an area around "
                 "the spawn)")
      ->type_name("X,Y,W,H");
}

void AddOutputFlag(CLI::App& app, std::string& file, const std::string& help) {
  app.add_option("-o,--output", file, help)->type_name("FILE")->required();
}

absl::Status CheckOutputExtension(const std::filesystem::path& file,
                                  const std::vector<std::string>& extensions) {
  const std::string extension =
      absl::AsciiStrToLower(file.extension().string());
  if (extension.empty() || std::ranges::contains(extensions, extension))
    return absl::OkStatus();
  return absl::InvalidArgumentError(Format(
      "--output is \"{}\", but this command cannot write {} files; use {}",
      file.string(), extension, extensions.front()));
}

void AddWorldNameFlag(CLI::App& app, const std::string& flag,
                      std::string& name) {
  app.add_option(flag, name, "The saved world's name")
      ->type_name("NAME")
      ->required();
}

}  // namespace terrane::cli
