#ifndef TERRANE_SERVER_GENERATOR_GRID_HASH_H_
#define TERRANE_SERVER_GENERATOR_GRID_HASH_H_

#include <cstdint>
#include <utility>

#include "server/generator/grid/rect.h"

namespace terrane {

// The SplitMix64 finalizer: a bijection with full avalanche.
constexpr uint64_t MixBits(uint64_t v) {
  v = (v ^ (v >> 30)) * 0xbf58476d1ce4e5b9U;
  v = (v ^ (v >> 27)) * 0x94d049bb133111ebU;
  return v ^ (v >> 31);
}

inline constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15U;

// Derives a distinct key from `key` for each value of `index`.
constexpr uint64_t Hash(uint64_t key, int64_t index) {
  return MixBits(key + (kGoldenRatio * (static_cast<uint64_t>(index) + 1)));
}

// Derives a distinct key from `key` for each position with int32 coordinates.
constexpr uint64_t Hash(uint64_t key, Point position) {
  return Hash(key,
              static_cast<int64_t>((static_cast<uint64_t>(position.y) << 32) ^
                                   static_cast<uint32_t>(position.x)));
}

// Maps the high 32 bits of `hash` to [0, count). Requires `count` <= 2^32.
constexpr int64_t ReduceToRange(uint64_t hash, int64_t count) {
  return static_cast<int64_t>(((hash >> 32) * static_cast<uint64_t>(count)) >>
                              32);
}

// A probability with 32 fraction bits.
struct Probability {
  static constexpr int64_t kCertain = int64_t{1} << 32;
  static constexpr int64_t kRareLimit = kCertain / 4096;

  int64_t raw = 0;
};

// A counter-based random number generator. Its sequence depends only on `key`.
// Never call it twice in one expression: evaluation order is unspecified.
class HashRng {
 public:
  explicit constexpr HashRng(uint64_t key) : key_(key) {}

  constexpr uint64_t Next() { return Hash(key_, counter_++); }
  // Returns a value in [low, high].
  constexpr int64_t NextInRange(int64_t low, int64_t high) {
    return low + ReduceToRange(Next(), high - low + 1);
  }
  // Returns true with `probability`, which has 16 fraction bits.
  constexpr bool NextBool(int32_t probability) {
    return ReduceToRange(Next(), 1 << 16) < probability;
  }
  constexpr bool NextBool(Probability probability) {
    return std::cmp_less(Next() >> 32, probability.raw);
  }

 private:
  uint64_t key_;
  int64_t counter_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_HASH_H_
