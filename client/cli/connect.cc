#include "client/cli/connect.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/cli/listener_record.h"
#include "common/status_macros.h"
#include "common/token_file.h"

namespace terrane::cli {

bool RequiresToken(const v1::WorldRef& ref) {
  return !ref.name().empty() || !ref.recipe_text().empty();
}

absl::StatusOr<std::string> SelectToken(const TokenFlags& flags,
                                        std::string& address, bool required) {
  // Either flag overrides both environment variables.
  const bool has_flag = !flags.file.empty() || !flags.text.empty();
  const std::string file =
      has_flag ? flags.file : GetEnvironmentVariable("TERRANE_TOKEN_FILE");
  const std::string text =
      has_flag ? flags.text : GetEnvironmentVariable("TERRANE_TOKEN");
  if (!file.empty()) return ReadTokenFile(file);
  if (!text.empty()) return std::string(absl::StripAsciiWhitespace(text));
  const std::filesystem::path admin_token_path =
      GetAdminTokenPath(flags.data_directory);
  std::error_code error;
  if (!required || !client::IsLoopback(address) ||
      !std::filesystem::exists(admin_token_path, error))
    return "";
  const std::optional<std::string> verified =
      ListenerRecord::Verify(flags.data_directory, address);
  if (!verified) return "";
  address = *verified;
  return ReadTokenFile(admin_token_path);
}

absl::StatusOr<client::Client> ConnectRemote(const ServerFlags& flags,
                                             bool requires_token) {
  std::string address = flags.address.empty() ? kDefaultAddress : flags.address;
  TERRANE_ASSIGN_OR_RETURN(const std::string token,
                           SelectToken(flags.token, address, requires_token));
  return client::Client::Connect(address, token);
}

absl::StatusOr<client::Client> Connect(const ServerFlags& flags,
                                       const LocalServer& local,
                                       const v1::WorldRef& ref) {
  if (!flags.address.empty() || !ref.name().empty())
    return ConnectRemote(flags, RequiresToken(ref));
  TERRANE_ASSIGN_OR_RETURN(auto channel, local.Start(flags.recipe_directory));
  return client::Client(std::move(channel));
}

}  // namespace terrane::cli
