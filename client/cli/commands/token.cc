#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "client/cli/commands/commands.h"
#include "client/cli/connect.h"
#include "client/cli/flags.h"
#include "client/cli/print_json.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct TokenCreateFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "--world", world);
    AddEnumFlag(app, "--role", role,
                {{"reader", v1::ROLE_READER},
                 {"editor", v1::ROLE_EDITOR},
                 {"owner", v1::ROLE_OWNER}},
                "The token's role (default reader)");
    app.add_option("--lifetime", lifetime,
                   "The time until expiry, such as 90s, 15m, 12h or 7d")
        ->capture_default_str();
    AddFormatFlag(app, format);
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string world;
  v1::Role role = v1::ROLE_READER;
  std::string lifetime = "30d";
  OutputFormat format = OutputFormat::kText;
};

absl::StatusOr<uint32_t> ParseLifetimeSeconds(const std::string& text) {
  const std::map<char, uint64_t> units = {
      {'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  uint32_t count = 0;
  if (!text.empty() && units.contains(text.back()) &&
      absl::SimpleAtoi(text.substr(0, text.size() - 1), &count)) {
    const uint64_t seconds = count * units.at(text.back());
    if (seconds > 0 && seconds <= UINT32_MAX) return seconds;
  }
  return absl::InvalidArgumentError(
      Format("--lifetime takes an integer followed by s, m, h or d, from "
             "1s to 49710d, not \"{}\"",
             text));
}

absl::Status RunTokenCreate(const TokenCreateFlags& flags) {
  v1::CreateTokenRequest request;
  request.set_name(flags.world);
  request.set_role(flags.role);
  TERRANE_ASSIGN_OR_RETURN(const uint32_t seconds,
                           ParseLifetimeSeconds(flags.lifetime));
  request.set_lifetime_seconds(seconds);
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  TERRANE_ASSIGN_OR_RETURN(const auto response, server.CreateToken(request));
  if (flags.format == OutputFormat::kJson) return PrintJson(response);
  // Only the token goes to stdout, so that a shell can capture it.
  std::println(std::cout, "{}", response.token());
  std::println(
      std::cerr, "id {}, expires {}", response.token_id(),
      absl::FormatTime(absl::FromUnixSeconds(response.expire_time().seconds()),
                       absl::UTCTimeZone()));
  return absl::OkStatus();
}

struct TokenRevokeFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "--world", world);
    app.add_option("ids", ids, "The ids of the tokens to revoke");
    app.add_flag("--all", all,
                 "Revoke every existing token, and print a replacement for an "
                 "owner's own");
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string world;
  std::vector<std::string> ids;
  bool all = false;
};

bool IsOutcomeUnknown(const absl::Status& status) {
  return !status.ok() && !absl::IsInvalidArgument(status) &&
         !absl::IsUnauthenticated(status) && !absl::IsResourceExhausted(status);
}

absl::Status RunTokenRevoke(const TokenRevokeFlags& flags) {
  if (flags.ids.empty() && !flags.all)
    return absl::InvalidArgumentError("specify token ids, or --all");
  v1::RevokeTokensRequest request;
  request.set_name(flags.world);
  request.mutable_token_ids()->Add(flags.ids.begin(), flags.ids.end());
  request.set_all(flags.all);
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  if (!flags.all) return server.RevokeTokens(request).status();

  // Without a spare token, a lost reply would lock an owner out.
  v1::CreateTokenRequest spare_request;
  spare_request.set_name(flags.world);
  spare_request.set_role(v1::ROLE_OWNER);
  spare_request.set_lifetime_seconds(UINT32_MAX);
  TERRANE_ASSIGN_OR_RETURN(const auto spare, server.CreateToken(spare_request));
  request.set_spared_token_id(spare.token_id());
  const auto response = server.RevokeTokens(request);
  if (IsOutcomeUnknown(response.status())) {
    std::println(std::cout, "{}", spare.token());
    std::println(std::cerr,
                 "the tokens may have been revoked; the owner's token above "
                 "is valid either way, so repeat the command with it");
  }
  TERRANE_RETURN_IF_ERROR(response.status());
  if (response->owner_token().empty()) return absl::OkStatus();
  std::println(std::cout, "{}", response->owner_token());
  std::println(std::cerr,
               "the token that made this call is revoked; the one above, with "
               "id {}, replaces it",
               response->owner_token_id());
  return absl::OkStatus();
}

}  // namespace

void AddTokenCommands(CommandGroup& commands) {
  CommandGroup token =
      commands.AddGroup("token", "Manage a saved world's tokens");
  token.AddCommand("create", "Create a token", RunTokenCreate);
  token.AddCommand("revoke",
                   "Revoke tokens, and close the streams that use them",
                   RunTokenRevoke);
}

}  // namespace terrane::cli
