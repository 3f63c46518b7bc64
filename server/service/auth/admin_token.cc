#include "server/service/auth/admin_token.h"

#include <spdlog/spdlog.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "common/file_io.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/token_file.h"
#include "server/service/auth/token_codec.h"
#include "server/service/random_bits.h"
#include "server/service/service_options.h"

namespace terrane {
namespace {

// A player's token allows an offline brute-force attack on the admin token.
constexpr size_t kMinAdminTokenBytes = 32;

std::string GenerateAdminToken() {
  return Format("{:016x}{:016x}{:016x}{:016x}", GenerateRandomBits(),
                GenerateRandomBits(), GenerateRandomBits(),
                GenerateRandomBits());
}

absl::Status CreateAdminTokenFile(const std::filesystem::path& file) {
  AtomicFileWriter writer(AtomicFileWriter::kPrivate);
  absl::Status status = writer.Add(file, GenerateAdminToken() + "\n");
  if (status.ok()) status = writer.Commit();
  if (!status.ok()) return absl::FailedPreconditionError(status.message());
  spdlog::info("generated an admin token in {}", file.string());
  return absl::OkStatus();
}

absl::StatusOr<std::string> ValidateAdminToken(
    absl::StatusOr<std::string> token, std::string_view origin) {
  if (token.ok() && IsWorldToken(*token)) {
    return absl::InvalidArgumentError(
        Format("{} holds a player's token, which would make that player the "
               "admin; unset it, or generate an admin token with `openssl rand "
               "-hex 32`",
               origin));
  }
  if (!token.ok() || token->size() >= kMinAdminTokenBytes) return token;
  return absl::InvalidArgumentError(
      Format("the admin token in {} is too short: it needs at least {} "
             "characters; generate one with `openssl rand -hex 32`",
             origin, kMinAdminTokenBytes));
}

}  // namespace

absl::StatusOr<std::string> LoadOrCreateAdminToken(
    const ServiceOptions& options) {
  std::filesystem::path file = options.token_file;
  if (file.empty()) {
    constexpr std::string_view kVariable = "TERRANE_TOKEN";
    if (!options.admin_token.empty())
      return ValidateAdminToken(ParseTokenText(options.admin_token, kVariable),
                                kVariable);
    if (!options.database.empty()) {
      return absl::InvalidArgumentError(
          "with --database, give every replica the same admin token, as "
          "TERRANE_TOKEN or --token-file; `openssl rand -hex 32` generates "
          "one");
    }
    if (options.data.empty()) return GenerateAdminToken();
    file = GetAdminTokenPath(options.data);
    if (std::error_code error; !std::filesystem::exists(file, error) && !error)
      TERRANE_RETURN_IF_ERROR(CreateAdminTokenFile(file));
  }
  return ValidateAdminToken(ReadTokenFile(file), file.string());
}

}  // namespace terrane
