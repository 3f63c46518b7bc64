// Helpers shared by the SIMD kernels. Highway compiles this header once per
// target.
#if defined(TERRANE_SERVER_GENERATOR_GRID_SIMD_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TERRANE_SERVER_GENERATOR_GRID_SIMD_INL_H_
#undef TERRANE_SERVER_GENERATOR_GRID_SIMD_INL_H_
#else
#define TERRANE_SERVER_GENERATOR_GRID_SIMD_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "hwy/highway.h"
#include "server/generator/grid/arena.h"
#include "server/generator/grid/mask.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors are capped at the padding of fields and masks.
template <typename T>
using Tag = hn::CappedTag<T, Arena::kVectorBytes / sizeof(T)>;
template <typename T>
using Vec = hn::Vec<Tag<T>>;

// A vector of field values.
using VecI32 = Vec<int32_t>;
constexpr Tag<int32_t> kI32;

template <typename T>
HWY_INLINE int64_t GetLaneCount() {
  return static_cast<int64_t>(hn::Lanes(Tag<T>()));
}

// Returns (a * b) >> kShift, computed in 64 bits and rounded to nearest.
template <int kShift>
HWY_INLINE VecI32 MultiplyAndShift(VecI32 a, VecI32 b) {
  constexpr int64_t kHalf = int64_t{1} << (kShift - 1);
#if HWY_TARGET == HWY_SCALAR
  return VecI32(
      static_cast<int32_t>((int64_t{a.raw} * b.raw + kHalf) >> kShift));
#else
  const hn::Repartition<int64_t, Tag<int32_t>> wide;
  const hn::Repartition<uint64_t, Tag<int32_t>> bits;
  const auto odd_lanes = [&](VecI32 v) HWY_ATTR {
    return hn::BitCast(kI32, hn::ShiftRight<32>(hn::BitCast(bits, v)));
  };
  const auto product = [&](VecI32 p, VecI32 q) HWY_ATTR {
    return hn::BitCast(bits, hn::Add(hn::MulEven(p, q), hn::Set(wide, kHalf)));
  };
  return hn::OddEven(hn::BitCast(kI32, hn::ShiftLeft<32 - kShift>(product(
                                           odd_lanes(a), odd_lanes(b)))),
                     hn::BitCast(kI32, hn::ShiftRight<kShift>(product(a, b))));
#endif
}

// Returns a lane mask for T from the low bits of `bits`.
template <typename T>
HWY_INLINE auto MakeLaneMask(uint64_t bits) {
  return hn::LoadMaskBits(Tag<T>(), reinterpret_cast<const uint8_t*>(&bits));
}

// Fills a word column of a mask from `predicate(row, first_lane)`. At least the
// low `width` bits of each word are computed.
template <typename T, typename Predicate>
HWY_INLINE void FillWords(uint64_t* HWY_RESTRICT words, int64_t rows,
                          int64_t width, const Predicate& predicate) {
  const auto fill = [&](int64_t end) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row) {
      uint64_t word = 0;
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kWordBits; i += GetLaneCount<T>()) {
        if (i >= end) break;
        uint64_t bits = 0;
        hn::StoreMaskBits(Tag<T>(), predicate(row, i),
                          reinterpret_cast<uint8_t*>(&bits));
        word |= bits << i;
      }
      words[row] = word;
    }
  };
  // Full words get a separate, branch-free instance of the loop.
  if (width >= kWordBits) {
    fill(kWordBits);
  } else {
    fill(width);
  }
}

// Loads one row of `strip` per lane, starting at `row`.
HWY_INLINE Vec<uint64_t> LoadRows(const Mask::Strip& strip, int64_t row) {
  const Tag<uint64_t> d;
  return hn::Or(
      hn::ShiftRightSame(hn::LoadU(d, strip.left + row), strip.shift),
      hn::ShiftLeftSame(hn::ShiftLeft<1>(hn::LoadU(d, strip.right + row)),
                        63 - strip.shift));
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TERRANE_SERVER_GENERATOR_GRID_SIMD_INL_H_
