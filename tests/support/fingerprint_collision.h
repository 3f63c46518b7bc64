#ifndef TERRANE_TESTS_SUPPORT_FINGERPRINT_COLLISION_H_
#define TERRANE_TESTS_SUPPORT_FINGERPRINT_COLLISION_H_

#include <cstdint>
#include <string>

#include "common/format.h"
#include "server/generator/grid/hash.h"
#include "server/recipes/fingerprint.h"
#include "server/recipes/recipe.h"

namespace terrane {

// Returns the inverse of the odd `factor` modulo 2^64, by Newton's method.
constexpr uint64_t InvertFactor(uint64_t factor) {
  uint64_t inverse = factor;
  for (int i = 0; i < 5; ++i) inverse *= 2 - (factor * inverse);
  return inverse;
}

// Returns the index for which Hash(key, index) is `hash`.
constexpr int64_t InvertHash(uint64_t key, uint64_t hash) {
  const auto unshift = [](uint64_t v, int bits) {
    return v ^ (v >> bits) ^ (v >> (2 * bits));
  };
  hash = unshift(hash, 31) * InvertFactor(0x94d049bb133111ebU);
  hash = unshift(hash, 27) * InvertFactor(0xbf58476d1ce4e5b9U);
  return static_cast<int64_t>(
      ((unshift(hash, 30) - key) * InvertFactor(kGoldenRatio)) - 1);
}

// Returns values of the settings `a` and `b` that have the same fingerprint as
// a = b = 0. Both settings must allow every number; `a` is at least 1.
inline Settings FindFingerprintCollision(const Recipe& recipe) {
  const uint64_t key_a = HashText(recipe.fingerprint(), "a");
  const uint64_t key_b = HashText(recipe.fingerprint(), "b");
  const uint64_t sum = Hash(key_a, 0) + Hash(key_b, 0);
  for (int64_t a = 1;; ++a) {
    const auto b = FixedPoint::FromRaw(
        InvertHash(key_b, sum - Hash(key_a, a * FixedPoint::kRawOne)));
    // A setting is parsed as a double, which holds only some of the values.
    if (FixedPoint::FromDouble(b.ToDouble()) == b)
      return {{"a", Format("{}", a)}, {"b", Format("{}", b.ToDouble())}};
  }
}

}  // namespace terrane

#endif  // TERRANE_TESTS_SUPPORT_FINGERPRINT_COLLISION_H_
