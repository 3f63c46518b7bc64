// Separable position hashes. Each column and each row is hashed once with a
// strong hash, and the hash of a tile is a cheap mix of the two.
#if defined(TERRANE_SERVER_GENERATOR_GRID_POSITION_HASH_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TERRANE_SERVER_GENERATOR_GRID_POSITION_HASH_INL_H_
#undef TERRANE_SERVER_GENERATOR_GRID_POSITION_HASH_INL_H_
#else
#define TERRANE_SERVER_GENERATOR_GRID_POSITION_HASH_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

using VecU32 = Vec<uint32_t>;
using VecI16 = Vec<int16_t>;
constexpr Tag<uint32_t> kU32;
constexpr Tag<int16_t> kI16;

// Rounds `count` up to a multiple of the lane count of the widest VecI16.
constexpr int64_t PadLaneCount(int64_t count) { return (count + 31) & ~31; }

// Returns `first`, `first` + 1, and so on. hn::Iota is slower, because it
// writes one lane at a time.
HWY_INLINE VecU32 MakeSequence(int64_t first) {
  alignas(64) static constexpr uint32_t kLaneIndices[] = {
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Add(hn::Load(kU32, kLaneIndices),
                 hn::Set(kU32, static_cast<uint32_t>(first)));
}

// Hashes each lane of `cells`. The result is the high 16 bits of each lane.
HWY_INLINE VecU32 HashCells(VecU32 cells, uint64_t key) {
  VecU32 h = hn::Mul(hn::Xor(cells, hn::Set(kU32, static_cast<uint32_t>(key))),
                     hn::Set(kU32, 0x21f0aaadU));
  h = hn::Add(hn::Xor(h, hn::ShiftRight<15>(h)),
              hn::Set(kU32, static_cast<uint32_t>(key >> 32)));
  h = hn::Mul(h, hn::Set(kU32, 0x735a2d97U));
  return hn::Mul(hn::Xor(h, hn::ShiftRight<15>(h)), hn::Set(kU32, 0x9e3779b1U));
}

HWY_INLINE void StoreHighHalves(VecU32 v, int16_t* out) {
  const hn::Rebind<uint16_t, Tag<uint32_t>> halves;
  hn::StoreU(hn::TruncateTo(halves, hn::ShiftRight<16>(v)), halves,
             reinterpret_cast<uint16_t*>(out));
}

// Stores the high 16 bits of each lane in both of its halves. A 32-bit
// broadcast from memory is a single load, whereas a 16-bit one also needs a
// shuffle.
HWY_INLINE void StoreHighHalvesDuplicated(VecU32 v, uint32_t* out) {
  hn::StoreU(hn::OrAnd(hn::ShiftRight<16>(v), v, hn::Set(kU32, 0xffff0000U)),
             kU32, out);
}

HWY_INLINE VecI16 Broadcast(uint32_t duplicated) {
  return hn::BitCast(kI16, hn::Set(kU32, duplicated));
}

// Returns the XOR of the high and low halves of a 32-bit product.
HWY_INLINE VecI16 Scramble(VecI16 v) {
  const VecI16 factor = hn::Set(kI16, 0x6d2b);
  return hn::Xor(hn::Mul(v, factor), hn::MulHigh(v, factor));
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TERRANE_SERVER_GENERATOR_GRID_POSITION_HASH_INL_H_
