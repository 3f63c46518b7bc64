// A seed code is "<recipe>-<digits>". The digits are in Crockford's base 32,
// least significant first, and encode in order: the seed; for each non-default
// setting, its index in name order, its decimal count and sign, and its digits
// without the decimal point; a 7-digit digest of all this and the recipe's
// fingerprint; and 2 check digits. Each variable-length number is prefixed with
// its digit count.

#include "server/recipes/seed_code.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/generator/grid/hash.h"

namespace terrane {
namespace {

using Digits = std::vector<uint8_t>;
using DigitSpan = std::span<const uint8_t>;

constexpr std::string_view kAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr size_t kDigestDigits = 7;
constexpr size_t kCheckDigits = 2;

void AppendFixed(Digits& digits, uint64_t value, size_t count) {
  for (; count > 0; --count, value >>= 5) digits.push_back(value & 31);
}

void AppendNumber(Digits& digits, uint64_t value) {
  const size_t count = (std::bit_width(value) + 4) / 5;
  digits.push_back(count);
  AppendFixed(digits, value, count);
}

std::optional<uint64_t> ConsumeNumber(DigitSpan& digits) {
  if (digits.empty() || digits[0] >= digits.size()) return std::nullopt;
  uint64_t value = 0;
  for (size_t i = digits[0]; i > 0; --i) value = (value << 5) | digits[i];
  digits = digits.subspan(digits[0] + 1);
  return value;
}

uint64_t ComputeRecipeDigest(const Recipe& recipe, DigitSpan digits) {
  uint64_t digest = recipe.fingerprint();
  for (const uint8_t digit : digits) digest = Hash(digest, digit);
  return digest;
}

// Unlike a hash, a polynomial modulo a prime is guaranteed to detect every
// substituted character and every transposition of adjacent characters.
uint64_t ComputeCheckDigits(std::string_view name, DigitSpan digits) {
  constexpr uint64_t kPrime = 1021;
  uint64_t check = 1;
  for (const unsigned char letter : name)
    check = ((check * 10) + letter) % kPrime;
  for (const uint8_t digit : digits) check = ((check * 10) + digit) % kPrime;
  return check;
}

// Removes the last `count` digits, and returns whether they encode
// `compute(remaining_digits)`.
template <typename Compute>
bool ConsumeSuffix(DigitSpan& digits, size_t count, Compute compute) {
  if (digits.size() < count) return false;
  const DigitSpan last = digits.last(count);
  digits = digits.first(digits.size() - count);
  Digits expected;
  AppendFixed(expected, compute(digits), count);
  return std::ranges::equal(last, expected);
}

void AppendValue(Digits& digits, FixedPoint value) {
  std::string text = value.ToString();
  const size_t point = text.find('.');
  const size_t decimals =
      point == std::string::npos ? 0 : text.size() - point - 1;
  std::erase_if(text, [](char c) { return !absl::ascii_isdigit(c); });
  uint64_t magnitude = 0;
  for (const char digit : text) magnitude = (magnitude * 10) + (digit - '0');
  digits.push_back((2 * decimals) + (value < FixedPoint() ? 1 : 0));
  AppendNumber(digits, magnitude);
}

std::optional<FixedPoint> ConsumeValue(DigitSpan& digits) {
  if (digits.empty()) return std::nullopt;
  const int decimals_and_sign = digits[0];
  digits = digits.subspan(1);
  const std::optional<uint64_t> magnitude = ConsumeNumber(digits);
  double value = 0;
  if (!magnitude ||
      !absl::SimpleAtod(
          Format("{}{}e-{}", decimals_and_sign % 2 == 1 ? "-" : "", *magnitude,
                 decimals_and_sign / 2),
          &value)) {
    return std::nullopt;
  }
  return FixedPoint::FromDouble(value);
}

std::optional<Digits> ParseDigits(std::string_view text) {
  Digits digits;
  for (char c : text) {
    c = absl::ascii_toupper(c);
    if (c == 'O') c = '0';
    if (c == 'I' || c == 'L') c = '1';
    const size_t digit = kAlphabet.find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    digits.push_back(digit);
  }
  return digits;
}

bool ReadSeedAndSettings(DigitSpan digits, WorldSpec& spec) {
  const std::vector<Setting>& settings = spec.recipe->settings();
  const std::vector<size_t> order = GetIndicesSortedByName(settings);
  const std::optional<uint64_t> seed = ConsumeNumber(digits);
  spec.seed = seed.value_or(0);
  while (seed && !digits.empty()) {
    const std::optional<uint64_t> index = ConsumeNumber(digits);
    const std::optional<FixedPoint> value = ConsumeValue(digits);
    if (!index || *index >= order.size() || !value) return false;
    const Setting& setting = settings[order[*index]];
    spec.settings[setting.name] = setting.FormatValue(*value);
  }
  return seed.has_value();
}

}  // namespace

absl::StatusOr<std::string> EncodeSeedCode(const WorldSpec& spec) {
  const Recipe& recipe = *spec.recipe;
  TERRANE_ASSIGN_OR_RETURN(const std::vector<FixedPoint> values,
                           ResolveSettings(recipe.settings(), spec.settings));
  Digits digits;
  AppendNumber(digits, spec.seed);
  const std::vector<size_t> order = GetIndicesSortedByName(recipe.settings());
  for (size_t index = 0; index < order.size(); ++index) {
    const FixedPoint value = values[order[index]];
    if (value ==
        FixedPoint::FromDouble(recipe.settings()[order[index]].default_value))
      continue;
    AppendNumber(digits, index);
    AppendValue(digits, value);
  }
  AppendFixed(digits, ComputeRecipeDigest(recipe, digits), kDigestDigits);
  AppendFixed(digits,
              ComputeCheckDigits(absl::AsciiStrToLower(recipe.name()), digits),
              kCheckDigits);
  std::string code = recipe.name() + "-";
  for (const uint8_t digit : digits) code += kAlphabet[digit];
  return code;
}

absl::StatusOr<WorldSpec> DecodeSeedCode(std::string_view code,
                                         RecipeFinder find_recipe) {
  constexpr size_t kMaxCodeBytes = 4096;
  const auto make_typo_error = [&] {
    return absl::InvalidArgumentError(
        Format("code {} is mistyped or truncated", Quote(code)));
  };
  if (code.size() > kMaxCodeBytes) {
    return absl::InvalidArgumentError(
        Format("code has {} bytes, which exceeds the limit of {}", code.size(),
               kMaxCodeBytes));
  }
  std::string text = absl::AsciiStrToLower(std::string(code));
  absl::StripAsciiWhitespace(&text);
  const size_t dash = text.rfind('-');
  if (dash == std::string::npos) return make_typo_error();
  const std::string name = text.substr(0, dash);
  const Digits all_digits =
      ParseDigits(text.substr(dash + 1)).value_or(Digits());
  DigitSpan digits = all_digits;
  if (!ConsumeSuffix(digits, kCheckDigits, [&](DigitSpan payload) {
        return ComputeCheckDigits(name, payload);
      }))
    return make_typo_error();

  WorldSpec spec;
  TERRANE_ASSIGN_OR_RETURN(spec.recipe, find_recipe(name));
  if (!ConsumeSuffix(digits, kDigestDigits, [&](DigitSpan payload) {
        return ComputeRecipeDigest(*spec.recipe, payload);
      })) {
    return absl::FailedPreconditionError(
        Format("recipe {} has changed since this code was created, so it "
               "would generate a different world",
               Quote(name)));
  }
  if (!ReadSeedAndSettings(digits, spec)) return make_typo_error();
  return spec;
}

}  // namespace terrane
