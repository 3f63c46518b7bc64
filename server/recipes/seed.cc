#include "server/recipes/seed.h"

#include <utf8proc.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane {
namespace {

// NFKC has turned most other spaces into U+0020.
bool IsWhitespace(utf8proc_int32_t character) {
  const utf8proc_category_t category = utf8proc_category(character);
  return (character < 0x80 && absl::ascii_isspace(character)) ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

std::string TrimWhitespace(const utf8proc_uint8_t* text,
                           utf8proc_ssize_t size) {
  utf8proc_ssize_t start = size;
  utf8proc_ssize_t end = size;
  for (utf8proc_ssize_t offset = 0; offset < size;) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t next =
        offset + utf8proc_iterate(text + offset, size - offset, &character);
    if (!IsWhitespace(character)) {
      start = std::min(start, offset);
      end = next;
    }
    offset = next;
  }
  return {text + start, text + end};
}

// NFKC has turned the full-width, small, superscript and subscript minus signs
// into U+002D or U+2212.
void ReplaceMinusSigns(std::string& text) {
  absl::StrReplaceAll({{"\u2212", "-"}, {"\u02d7", "-"}, {"\u2796", "-"}},
                      &text);
  // Word processors replace the sign of a number with a hyphen or a dash.
  for (const std::string_view dash : {"\u2010", "\u2012", "\u2013"}) {
    if (text.starts_with(dash) && text.size() > dash.size() &&
        text.find_first_not_of("0123456789", dash.size()) == std::string::npos)
      text.replace(0, dash.size(), "-");
  }
}

absl::Status CheckSeedSize(std::string_view text) {
  if (text.size() <= kMaxSeedBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Format("seed has {} bytes, which exceeds the limit of {}", text.size(),
             kMaxSeedBytes));
}

uint64_t ComputeSeedValue(const std::string& text) {
  uint64_t positive = 0;
  int64_t negative = 0;
  if (absl::SimpleAtoi(text, &positive)) return positive;
  if (absl::SimpleAtoi(text, &negative)) return static_cast<uint64_t>(negative);
  return XXH3_64bits(text.data(), text.size());
}

}  // namespace

absl::StatusOr<Seed> ParseSeed(std::string_view input) {
  TERRANE_RETURN_IF_ERROR(CheckSeedSize(input));
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(input.data()),
      static_cast<utf8proc_ssize_t>(input.size()), &composed,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                     UTF8PROC_COMPAT | UTF8PROC_IGNORE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(composed,
                                                                 std::free);
  if (size < 0) return absl::InvalidArgumentError("seed is not valid UTF-8");
  std::string text = TrimWhitespace(composed, size);
  ReplaceMinusSigns(text);
  TERRANE_RETURN_IF_ERROR(CheckSeedSize(text));
  if (text.empty()) {
    return absl::InvalidArgumentError(
        "seed is missing: give an integer or any text");
  }
  return Seed{text, ComputeSeedValue(text)};
}

}  // namespace terrane
