#include "common/token_file.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "common/file_io.h"
#include "common/format.h"
#include "common/utf8.h"

namespace terrane {
namespace {

constexpr size_t kMaxTokenBytes = 1024;

}  // namespace

std::filesystem::path GetAdminTokenPath(
    const std::filesystem::path& data_directory) {
  return data_directory / "admin-token";
}

absl::StatusOr<std::string> ParseTokenText(std::string_view text,
                                           std::string_view origin) {
  std::string token(StripByteOrderMark(text));
  absl::StripAsciiWhitespace(&token);
  if (!token.empty() && token.size() <= kMaxTokenBytes &&
      std::ranges::all_of(token, absl::ascii_isgraph)) {
    return token;
  }
  return absl::InvalidArgumentError(
      Format("{} must hold one token: up to {} ASCII characters with no spaces",
             origin, kMaxTokenBytes));
}

absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& file) {
  const absl::StatusOr<std::string> text = ReadFile(file, 2 * kMaxTokenBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  return ParseTokenText(*text, file.string());
}

}  // namespace terrane
