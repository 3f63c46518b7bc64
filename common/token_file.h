#ifndef TERRANE_COMMON_TOKEN_FILE_H_
#define TERRANE_COMMON_TOKEN_FILE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace terrane {

// Returns the file in which a server stores the admin token that it generates.
std::filesystem::path GetAdminTokenPath(
    const std::filesystem::path& data_directory);

// Strips a byte order mark and surrounding whitespace from `text`, and
// validates the rest. Errors name `origin` and never quote the token.
absl::StatusOr<std::string> ParseTokenText(std::string_view text,
                                           std::string_view origin);

// Reads `file` and applies ParseTokenText(). Errors are INVALID_ARGUMENT.
absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& file);

}  // namespace terrane

#endif  // TERRANE_COMMON_TOKEN_FILE_H_
