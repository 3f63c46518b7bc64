#include "client/tools/sweep/sweep.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/format.h"

namespace terrane::client {
namespace {

// The difference of two such numbers fits in int64.
constexpr size_t kMaxDigits = 18;

size_t CountDecimals(const std::string& number) {
  const size_t point = number.find('.');
  return point == std::string::npos ? 0 : number.size() - point - 1;
}

// Returns `number` multiplied by 10^decimals.
std::optional<int64_t> ParseScaled(const std::string& number, size_t decimals) {
  const bool negative = number.starts_with('-');
  std::string digits = number.substr(negative ? 1 : 0);
  if (const size_t point = digits.find('.'); point != std::string::npos)
    digits.erase(point, 1);
  if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit))
    return std::nullopt;
  digits.append(decimals - CountDecimals(number), '0');
  int64_t scaled = 0;
  if (digits.size() > kMaxDigits || !absl::SimpleAtoi(digits, &scaled))
    return std::nullopt;
  return negative ? -scaled : scaled;
}

std::string FormatScaled(int64_t scaled, size_t decimals) {
  std::string digits = Format("{:0{}}", std::abs(scaled), decimals + 1);
  if (decimals > 0) digits.insert(digits.size() - decimals, ".");
  return scaled < 0 ? "-" + digits : digits;
}

}  // namespace

absl::StatusOr<Sweep> Sweep::Parse(const std::string& text) {
  const auto malformed = [&] {
    return absl::InvalidArgumentError(Format(
        "a sweep is KEY=FROM:TO:STEP with decimals of up to {} digits, such as "
        "sea_level=0.3:0.6:0.05, not \"{}\"",
        kMaxDigits, text));
  };
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) return malformed();
  const std::vector<std::string> numbers =
      absl::StrSplit(text.substr(equals + 1), ':');
  if (numbers.size() != 3) return malformed();
  const size_t decimals =
      CountDecimals(std::ranges::max(numbers, {}, CountDecimals));
  const std::optional<int64_t> from = ParseScaled(numbers[0], decimals);
  const std::optional<int64_t> to = ParseScaled(numbers[1], decimals);
  const std::optional<int64_t> step = ParseScaled(numbers[2], decimals);
  if (!from || !to || !step) return malformed();
  if (*step == 0 || (*step < 0 && *to > *from)) {
    return absl::InvalidArgumentError(
        Format("a step of {} does not lead from {} to {}", numbers[2],
               numbers[0], numbers[1]));
  }
  const int64_t stride = *to < *from ? -std::abs(*step) : *step;
  const int64_t count = ((*to - *from) / stride) + 1;
  if (count > kMaxSweepValues) {
    return absl::InvalidArgumentError(Format(
        "the sweep has {} values; the limit is {}", count, kMaxSweepValues));
  }
  Sweep sweep = {.key = text.substr(0, equals)};
  for (int64_t i = 0; i < count; ++i)
    sweep.values.push_back(FormatScaled(*from + (i * stride), decimals));
  return sweep;
}

}  // namespace terrane::client
