#include "server/generator/grid/white_noise.h"

#include <cstdint>

#include "server/generator/grid/field_ops.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/generator/grid/white_noise.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/position_hash-inl.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

// Each column and each row has two 16-bit hashes. With only one, 1 in 65,536
// rows would equal its neighbor across the entire world.
class TileHashes {
 public:
  HWY_INLINE TileHashes(Arena& arena, const Rect& rect, uint64_t key) {
    for (int index = 0; index < 2; ++index) {
      columns_[index] = arena.Allocate<int16_t>(PadLaneCount(rect.width));
      rows_[index] = arena.Allocate<uint32_t>(rect.height);
      const uint64_t column_key = Hash(key, index);
      const uint64_t row_key = Hash(key, index + 2);
      for (int64_t x = 0; x < PadLaneCount(rect.width);
           x += GetLaneCount<uint32_t>()) {
        StoreHighHalves(HashCells(MakeSequence(rect.x + x), column_key),
                        columns_[index] + x);
      }
      for (int64_t y = 0; y < rect.height; y += GetLaneCount<uint32_t>()) {
        StoreHighHalvesDuplicated(HashCells(MakeSequence(rect.y + y), row_key),
                                  rows_[index] + y);
      }
    }
  }

  // Returns the noise minus 0.5, as a signed value.
  HWY_INLINE VecI16 At(int64_t x, int64_t row) const {
    const auto combined = [&](int index) HWY_ATTR {
      return hn::Xor(hn::Load(kI16, columns_[index] + x),
                     Broadcast(rows_[index][row]));
    };
    return hn::Mul(hn::Xor(Scramble(combined(0)), combined(1)),
                   hn::Set(kI16, 0x79b9));
  }

 private:
  int16_t* columns_[2];
  uint32_t* rows_[2];
};

void FillWhiteNoise(Arena& arena, const Rect& source, uint64_t key,
                    const Field out) {
  const Arena::Scope scope(arena);
  const TileHashes hashes(arena, source, key);
  auto* row_values = arena.Allocate<int16_t>(PadLaneCount(source.width));
  const Tag<int32_t> wide;
  const hn::Rebind<int16_t, Tag<int32_t>> narrow;
  for (int64_t row = 0; row < out.stored_rows(); ++row) {
    for (int64_t x = 0; x < out.rect.width; x += GetLaneCount<int16_t>()) {
      hn::Store(hashes.At(x, row), kI16, row_values + x);
    }
    for (int64_t x = 0; x < out.rect.width; x += GetLaneCount<int32_t>()) {
      hn::Store(hn::Add(hn::PromoteTo(wide, hn::Load(narrow, row_values + x)),
                        hn::Set(wide, kOne / 2)),
                wide, out.GetRow(row) + x);
    }
  }
}

void FillRandomMask(Arena& arena, uint64_t key, int32_t probability,
                    const MutableMask& out) {
  const Arena::Scope scope(arena);
  const Rect rect = out.rect();
  const TileHashes hashes(arena, rect, key);
  const VecI16 threshold =
      hn::Set(kI16, static_cast<int16_t>(probability - (kOne / 2)));
  for (int64_t x = 0; x < rect.width; x += kWordBits) {
    FillWords<int16_t>(out.GetColumn(rect.x + x), rect.height, rect.width - x,
                       [&](int64_t row, int64_t i) HWY_ATTR {
                         return hn::Lt(hashes.At(x + i, row), threshold);
                       });
  }
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(FillWhiteNoise);
HWY_EXPORT(FillRandomMask);

Field GenerateWhiteNoise(Arena& arena, const Rect& rect, uint64_t key,
                         bool along_x) {
  Field out = Field::Allocate(arena, rect, {.equal_rows = along_x});
  out.range = {0, kOne - 1};
  HWY_DYNAMIC_DISPATCH(FillWhiteNoise)(
      arena, along_x ? Rect{rect.x, 0, rect.width, 1} : rect, key, out);
  return out;
}

Mask GenerateRandomMask(Arena& arena, const Rect& rect, uint64_t key,
                        const Field& probability) {
  if (probability.range.high <= 0) return Mask::Uniform(rect, false);
  if (probability.range.low >= kOne) return Mask::Uniform(rect, true);
  if (!probability.range.is_constant()) {
    return CompareLess(arena, rect, GenerateWhiteNoise(arena, rect, key, false),
                       probability);
  }
  WorkMeter::Charge(rect.width * rect.height / 8);
  const MutableMask out = MutableMask::AllocateUninitialized(arena, rect);
  HWY_DYNAMIC_DISPATCH(FillRandomMask)(
      arena, key, static_cast<int32_t>(probability.range.low), out);
  return DetectUniformFill(out.mask());
}

}  // namespace terrane
#endif  // HWY_ONCE
