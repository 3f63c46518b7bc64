#include "common/error_format.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "common/format.h"
#include "common/utf8.h"

namespace terrane {
namespace {

constexpr size_t kMaxQuotedBytes = 80;

// Returns the number of insertions, deletions, substitutions and adjacent
// transpositions that turn `a` into `b`, ignoring ASCII case.
size_t ComputeEditDistance(std::string_view a, std::string_view b) {
  const auto equal = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]);
  };
  auto row =
      std::views::iota(0UZ, b.size() + 1) | std::ranges::to<std::vector>();
  std::vector<size_t> previous = row;
  std::vector<size_t> second_previous = row;
  for (size_t i = 0; i < a.size(); ++i) {
    second_previous.swap(previous);
    previous.swap(row);
    row[0] = i + 1;
    for (size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({row[j] + 1, previous[j + 1] + 1,
                             previous[j] + (equal(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && equal(i, j - 1) && equal(i - 1, j))
        row[j + 1] = std::min(row[j + 1], second_previous[j - 1] + 1);
    }
  }
  return row.back();
}

// Returns whether `name` is a misspelling of `known`, or a substantial part of
// it, such as "freq" of "frequency" and "moss" of "ground.moss".
bool IsClose(std::string_view name, std::string_view known, size_t distance) {
  constexpr size_t kMinPartBytes = 3;
  return 3 * distance <= std::max(name.size(), known.size()) ||
         (name.size() >= kMinPartBytes &&
          (known.starts_with(name) || known.ends_with(name)));
}

}  // namespace

std::string Quote(std::string_view text) {
  const std::string prefix(TruncateUtf8(text, kMaxQuotedBytes));
  return Format("\"{}{}\"", absl::Utf8SafeCEscape(prefix),
                prefix.size() < text.size() ? "..." : "");
}

std::string SuggestName(std::string_view name,
                        std::span<const std::string> known_names) {
  constexpr size_t kMaxListedNames = 16;
  if (known_names.empty()) return "; there are none";
  name = name.substr(0, kMaxQuotedBytes);
  const std::string* nearest = nullptr;
  size_t min_distance = SIZE_MAX;
  for (const std::string& known : known_names) {
    const size_t distance = ComputeEditDistance(name, known);
    if (distance >= min_distance || !IsClose(name, known, distance)) continue;
    nearest = &known;
    min_distance = distance;
  }
  std::string suggestion =
      nearest != nullptr ? Format("; did you mean {}?", Quote(*nearest)) : "";
  if (known_names.size() <= kMaxListedNames &&
      (nearest == nullptr || known_names.size() > 1))
    suggestion += Format(" (one of: {})", absl::StrJoin(known_names, ", "));
  return suggestion;
}

std::string FormatUnknownName(std::string_view category, std::string_view name,
                              std::span<const std::string> known_names) {
  return Format("unknown {} {}{}", category, Quote(name),
                SuggestName(name, known_names));
}

absl::Status CheckRange(std::string_view parameter, int64_t value, int64_t min,
                        int64_t max) {
  if (value >= min && value <= max) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Format("{} is {}; it must be from {} to {}", parameter, value, min, max));
}

}  // namespace terrane
