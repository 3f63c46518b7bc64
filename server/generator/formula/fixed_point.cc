#include "server/generator/formula/fixed_point.h"

#include <cstdint>
#include <optional>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/strings/numbers.h"
#include "common/format.h"

namespace terrane {

std::optional<FixedPoint> FixedPoint::FromDouble(double value) {
  constexpr double kLimit = 2147483648.0;
  const bool in_range = value > -kLimit && value < kLimit;  // False for NaN.
  if (!in_range) return std::nullopt;
  // Scaling by a power of two and the subtraction are exact on every platform.
  const double scaled = value * kRawOne;
  const auto truncated = static_cast<int64_t>(scaled);
  const double remainder = scaled - static_cast<double>(truncated);
  return FixedPoint(truncated + (remainder >= 0.5 ? 1 : 0) -
                    (remainder <= -0.5 ? 1 : 0));
}

double FixedPoint::ToDouble() const {
  return static_cast<double>(raw_) / kRawOne;
}

std::string FixedPoint::ToString() const {
  constexpr int kMaxDecimals = 10;
  for (int decimals = 0;; ++decimals) {
    std::string text = Format("{:.{}f}", ToDouble(), decimals);
    double parsed = 0;
    if (decimals == kMaxDecimals ||
        (absl::SimpleAtod(text, &parsed) && FromDouble(parsed) == *this)) {
      return text;
    }
  }
}

std::optional<FixedPoint> ApplyOperator(char op, FixedPoint a, FixedPoint b) {
  const absl::int128 left = a.raw();
  const absl::int128 right = b.raw();
  if (right == 0 && (op == '/' || op == '%')) return std::nullopt;
  absl::int128 result = 0;
  switch (op) {
    case '+':
      result = left + right;
      break;
    case '-':
      result = left - right;
      break;
    case '*':
      result = ((left * right) + (FixedPoint::kRawOne / 2)) >> 32;
      break;
    case '/':
      result = ((left * FixedPoint::kRawOne * 2 / right) + 1) >> 1;
      break;
    default:
      result = ((left % right) + right) % right;
  }
  if (result > INT64_MAX || result < -INT64_MAX) return std::nullopt;
  return FixedPoint::FromRaw(static_cast<int64_t>(result));
}

}  // namespace terrane
