#ifndef TERRANE_SERVER_GENERATOR_FORMULA_FIXED_POINT_H_
#define TERRANE_SERVER_GENERATOR_FORMULA_FIXED_POINT_H_

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace terrane {

// A recipe constant in 32.32 fixed point, which can represent both a low
// frequency and any tile coordinate.
class FixedPoint {
 public:
  static constexpr int64_t kRawOne = int64_t{1} << 32;

  constexpr FixedPoint() = default;
  static constexpr FixedPoint FromRaw(int64_t raw) { return FixedPoint(raw); }
  static constexpr FixedPoint FromInteger(int32_t value) {
    return FixedPoint(value * kRawOne);
  }
  // The only conversion from floating point. Returns nullopt for NaN and for
  // magnitudes of 2^31 or more.
  static std::optional<FixedPoint> FromDouble(double value);

  constexpr int64_t raw() const { return raw_; }
  constexpr bool is_integer() const { return raw_ % kRawOne == 0; }
  constexpr int64_t Floor() const { return raw_ >> 32; }
  // Rounds to the nearest value with 16 fraction bits, the format of a field.
  constexpr int64_t ToFieldValue() const { return ((raw_ >> 15) + 1) >> 1; }
  double ToDouble() const;
  // Returns the shortest decimal that parses back to this value. Seed codes are
  // built from this text, so it must not change.
  std::string ToString() const;

  friend constexpr auto operator<=>(FixedPoint, FixedPoint) = default;

 private:
  explicit constexpr FixedPoint(int64_t raw) : raw_(raw) {}

  int64_t raw_ = 0;
};

// `op` is one of + - * / %. Returns nullopt on overflow or division by zero.
std::optional<FixedPoint> ApplyOperator(char op, FixedPoint a, FixedPoint b);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_FORMULA_FIXED_POINT_H_
