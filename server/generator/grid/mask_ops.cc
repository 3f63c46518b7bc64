#include "server/generator/grid/mask_ops.h"

#include <cstdint>

#include "server/generator/grid/sliding_window.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/generator/grid/mask_ops.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

using VecU64 = Vec<uint64_t>;
constexpr Tag<uint64_t> kU64;

// Builds a mask from `column(x)`, which returns a function that computes the
// words of that column from a given row on.
template <typename MakeColumn>
HWY_INLINE Mask BuildMask(Arena& arena, const Rect rect,
                          const MakeColumn& column) {
  const MutableMask out = MutableMask::AllocateUninitialized(arena, rect);
  for (int64_t x = rect.x; x < rect.right(); x += kWordBits) {
    const auto rows_at = column(x);
    uint64_t* words = out.GetColumn(x);
    for (int64_t row = 0; row < rect.height; row += GetLaneCount<uint64_t>()) {
      hn::Store(rows_at(row), kU64, words + row);
    }
  }
  return out.mask();
}

HWY_INLINE VecU64 BroadcastBit(bool value) {
  return hn::Set(kU64, value ? ~uint64_t{0} : 0);
}

Mask::FillState ComputeFillState(const Mask& mask) {
  const Rect& rect = mask.rect;
  const uint64_t expected = (mask.words[0] & 1) != 0 ? ~uint64_t{0} : 0;
  for (int64_t x = 0; x < rect.width; x += kWordBits) {
    const uint64_t* words = mask.words + ((x / kWordBits) * mask.stride);
    const VecU64 valid_bits = hn::Set(kU64, MakeLowBitMask(rect.width - x));
    for (int64_t row = 0; row < rect.height; row += GetLaneCount<uint64_t>()) {
      const VecU64 mismatches = hn::And(
          hn::Xor(hn::LoadU(kU64, words + row), hn::Set(kU64, expected)),
          valid_bits);
      if (!hn::AllFalse(kU64, hn::And(hn::FirstN(kU64, rect.height - row),
                                      hn::Ne(mismatches, hn::Zero(kU64))))) {
        return Mask::FillState::kUnknown;
      }
    }
  }
  return expected == 0 ? Mask::FillState::kEmpty : Mask::FillState::kFull;
}

// Returns ((a ^ flip) & (b ^ flip_b)) ^ flip, which covers And(), Or() and
// AndNot().
Mask Combine(Arena& arena, const Rect& rect, const Mask& a, const Mask& b,
             bool flip, bool flip_b) {
  const auto combine = [=](VecU64 left, VecU64 right) HWY_ATTR {
    return hn::Xor(hn::And(hn::Xor(left, BroadcastBit(flip)),
                           hn::Xor(right, BroadcastBit(flip_b))),
                   BroadcastBit(flip));
  };
  // Most operands have the same left edge as `rect`, and need no shift.
  if (a.rect.x == rect.x && b.rect.x == rect.x) {
    return BuildMask(arena, rect, [&](int64_t x) HWY_ATTR {
      return [=, left = a.GetStrip(x, rect.y).left,
              right = b.GetStrip(x, rect.y).left](int64_t row) HWY_ATTR {
        return combine(hn::LoadU(kU64, left + row),
                       hn::LoadU(kU64, right + row));
      };
    });
  }
  return BuildMask(arena, rect, [&](int64_t x) HWY_ATTR {
    return [=, left = a.GetStrip(x, rect.y),
            right = b.GetStrip(x, rect.y)](int64_t row) HWY_ATTR {
      return combine(LoadRows(left, row), LoadRows(right, row));
    };
  });
}

void OrStrip(const Mask::Strip strip, uint64_t valid_bits, int shift,
             int64_t rows, uint64_t* words) {
  int64_t row = 0;
  for (; row + GetLaneCount<uint64_t>() <= rows;
       row += GetLaneCount<uint64_t>()) {
    const VecU64 bits =
        hn::And(LoadRows(strip, row), hn::Set(kU64, valid_bits));
    hn::StoreU(
        hn::Or(hn::LoadU(kU64, words + row), hn::ShiftLeftSame(bits, shift)),
        kU64, words + row);
  }
  for (; row < rows; ++row) words[row] |= (strip[row] & valid_bits) << shift;
}

// Reads the 3x3 neighborhood of each tile of a word column. `mask.rect` must
// start one tile above and to the left of the output, so that every shift is a
// compile-time constant.
class Neighborhood {
 public:
  Neighborhood(const Mask& mask, int64_t x)
      : strip_(mask.GetStrip(x - 1, mask.rect.y)) {}

  HWY_INLINE VecU64 At(int64_t row, int dx, int dy) const {
    const VecU64 left = hn::LoadU(kU64, strip_.left + row + dy + 1);
    const VecU64 right = hn::LoadU(kU64, strip_.right + row + dy + 1);
    if (dx < 0) return left;
    return dx == 0 ? hn::Or(hn::ShiftRight<1>(left), hn::ShiftLeft<63>(right))
                   : hn::Or(hn::ShiftRight<2>(left), hn::ShiftLeft<62>(right));
  }

 private:
  Mask::Strip strip_;
};

HWY_INLINE VecU64 ComputeMajority(VecU64 a, VecU64 b, VecU64 c) {
  return hn::OrAnd(hn::And(a, b), hn::Xor(a, b), c);
}

HWY_INLINE VecU64 ComputeXor3(VecU64 a, VecU64 b, VecU64 c) {
  return hn::Xor(hn::Xor(a, b), c);
}

HWY_INLINE VecU64 ComputeNextGeneration(const Neighborhood& neighborhood,
                                        int64_t row, int birth, int survival) {
  const VecU64 nw = neighborhood.At(row, -1, -1);
  const VecU64 n = neighborhood.At(row, 0, -1);
  const VecU64 ne = neighborhood.At(row, 1, -1);
  const VecU64 w = neighborhood.At(row, -1, 0);
  const VecU64 e = neighborhood.At(row, 1, 0);
  const VecU64 sw = neighborhood.At(row, -1, 1);
  const VecU64 s = neighborhood.At(row, 0, 1);
  const VecU64 se = neighborhood.At(row, 1, 1);
  const VecU64 alive = neighborhood.At(row, 0, 0);

  // Count the neighbors with bit-sliced full adders. `ones`, `twos`, `fours`
  // and `eights` are the bits of the count.
  const VecU64 above = ComputeXor3(nw, n, ne);
  const VecU64 below = ComputeXor3(sw, s, se);
  const VecU64 horizontal = hn::Xor(w, e);
  const VecU64 above2 = ComputeMajority(nw, n, ne);
  const VecU64 below2 = ComputeMajority(sw, s, se);
  const VecU64 horizontal2 = hn::And(w, e);
  const VecU64 ones = ComputeXor3(above, below, horizontal);
  const VecU64 carry2 = ComputeMajority(above, below, horizontal);
  const VecU64 pairs = ComputeXor3(above2, below2, horizontal2);
  const VecU64 pairs4 = ComputeMajority(above2, below2, horizontal2);
  const VecU64 twos = hn::Xor(pairs, carry2);
  const VecU64 carry4 = hn::And(pairs, carry2);
  const VecU64 fours = hn::Xor(pairs4, carry4);
  const VecU64 eights = hn::And(pairs4, carry4);

  // count >= threshold exactly when count + (15 - threshold) + 1 carries out of
  // 4 bits.
  const auto addend = [&](int bit) HWY_ATTR {
    return hn::OrAnd(hn::AndNot(alive, BroadcastBit(((15 - birth) & bit) != 0)),
                     alive, BroadcastBit(((15 - survival) & bit) != 0));
  };
  VecU64 carry = hn::Or(ones, addend(1));
  carry = ComputeMajority(twos, addend(2), carry);
  carry = ComputeMajority(fours, addend(4), carry);
  return ComputeMajority(eights, addend(8), carry);
}

Mask RunAutomatonKernel(Arena& arena, const Rect& rect, const Mask& a,
                        int birth, int survival) {
  return BuildMask(arena, rect, [&](int64_t x) HWY_ATTR {
    return [=, neighborhood = Neighborhood(a, x)](int64_t row) HWY_ATTR {
      return ComputeNextGeneration(neighborhood, row, birth, survival);
    };
  });
}

// Dilates `reached` in place `steps` times, restricted to `open`, which has the
// same memory layout. Each step invalidates one tile on every side, and moves
// the valid rows up by one.
void FloodFillKernel(const MutableMask& reached, const uint64_t* open,
                     int64_t steps) {
  const Rect rect = reached.rect();
  const int64_t stride = MutableMask::GetStride(rect);
  const int64_t end = MutableMask::GetWordCount(rect);
  uint64_t* words = reached.GetColumn(rect.x);
  for (int64_t step = 1; step <= steps; ++step) {
    WorkMeter::Charge(end / 2);
    for (int64_t row = 0; row < rect.height - (2 * step);
         row += GetLaneCount<uint64_t>()) {
      VecU64 left = hn::Zero(kU64);
      VecU64 current = hn::LoadU(kU64, words + row + 1);
      for (int64_t i = row; i < end; i += stride) {
        const VecU64 right = i + stride < end
                                 ? hn::LoadU(kU64, words + i + stride + 1)
                                 : current;
        const VecU64 horizontal =
            hn::Or(hn::Or3(hn::ShiftLeft<1>(current), hn::ShiftRight<63>(left),
                           hn::ShiftRight<1>(current)),
                   hn::ShiftLeft<63>(right));
        const VecU64 vertical = hn::Or3(hn::Load(kU64, words + i), current,
                                        hn::LoadU(kU64, words + i + 2));
        hn::Store(hn::And(hn::Or(horizontal, vertical),
                          hn::LoadU(kU64, open + i + step)),
                  kU64, words + i);
        left = current;
        current = right;
      }
    }
  }
}

Mask FindSimplePointsKernel(Arena& arena, const Rect& rect, const Mask& solid) {
  return BuildMask(arena, rect, [&](int64_t x) HWY_ATTR {
    return [neighborhood = Neighborhood(solid, x)](int64_t row) HWY_ATTR {
      // Walking clockwise around the eight neighbors, an open run ends at each
      // open orthogonal neighbor that is not connected to the next one through
      // the corner. With two or more runs, the tile is not a simple point.
      const auto run_ends = [&](int dx, int dy) HWY_ATTR {
        return hn::AndNot(neighborhood.At(row, dx, dy),
                          hn::Or(neighborhood.At(row, dx - dy, dy + dx),
                                 neighborhood.At(row, -dy, dx)));
      };
      const VecU64 n = run_ends(0, -1);
      const VecU64 e = run_ends(1, 0);
      const VecU64 s = run_ends(0, 1);
      const VecU64 w = run_ends(-1, 0);
      return hn::Not(hn::OrAnd(ComputeMajority(n, e, s), hn::Or3(n, e, s), w));
    };
  });
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(ComputeFillState);
HWY_EXPORT(Combine);
HWY_EXPORT(OrStrip);
HWY_EXPORT(RunAutomatonKernel);
HWY_EXPORT(FloodFillKernel);
HWY_EXPORT(FindSimplePointsKernel);

void DrawStrip(const Mask::Strip& strip, uint64_t valid_bits, int shift,
               int64_t rows, uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(OrStrip)(strip, valid_bits, shift, rows, words);
}

Mask DetectUniformFill(const Mask& mask) {
  return {mask.words, mask.stride, mask.rect,
          HWY_DYNAMIC_DISPATCH(ComputeFillState)(mask)};
}

Mask AlignMask(Arena& arena, const Rect& rect, const Mask& a) {
  a.CheckCovers(rect);
  if (a.empty() || (a.rect == rect && a.stride == MutableMask::GetStride(rect)))
    return a;
  return HWY_DYNAMIC_DISPATCH(Combine)(arena, rect, a, a, false, false);
}

Mask And(Arena& arena, const Rect& rect, const Mask& a, const Mask& b) {
  a.CheckCovers(rect);
  b.CheckCovers(rect);
  if (a.empty() || b.full()) return a;
  if (b.empty() || a.full()) return b;
  return DetectUniformFill(
      HWY_DYNAMIC_DISPATCH(Combine)(arena, rect, a, b, false, false));
}

Mask Or(Arena& arena, const Rect& rect, const Mask& a, const Mask& b) {
  a.CheckCovers(rect);
  b.CheckCovers(rect);
  if (a.full() || b.empty()) return a;
  if (b.full() || a.empty()) return b;
  return DetectUniformFill(
      HWY_DYNAMIC_DISPATCH(Combine)(arena, rect, a, b, true, true));
}

Mask AndNot(Arena& arena, const Rect& rect, const Mask& a, const Mask& b) {
  a.CheckCovers(rect);
  b.CheckCovers(rect);
  if (a.empty() || b.empty()) return a;
  if (b.full()) return Mask::Uniform(rect, false);
  return DetectUniformFill(
      HWY_DYNAMIC_DISPATCH(Combine)(arena, rect, a, b, false, true));
}

Mask Not(Arena& arena, const Rect& rect, const Mask& a) {
  return AndNot(arena, rect, Mask::Uniform(rect, true), a);
}

Mask Dilate(Arena& arena, const Rect& rect, const Mask& a, int64_t radius_x,
            int64_t radius_y) {
  const auto dilate = [&] {
    return ReduceSlidingWindow(
        rect, a, radius_x, radius_y,
        [&](const Rect& part, const Mask& b, const Mask& c) {
          return Or(arena, part, b, c);
        });
  };
  // Each doubling step allocates an intermediate mask. For large radii, copy
  // the result so that the intermediates can be released.
  if (radius_x + radius_y <= 32 || a.fill != Mask::FillState::kUnknown)
    return dilate();
  const MutableMask out = MutableMask::AllocateZeroed(arena, rect);
  const Arena::Scope scope(arena);
  out.Draw(dilate(), rect);
  return DetectUniformFill(out.mask());
}

Mask RunAutomatonPass(Arena& arena, const Rect& rect, const Mask& a, int birth,
                      int survival) {
  a.CheckCovers(rect.Expand(1));
  if (a.empty()) return Mask::Uniform(rect, birth == 0);
  if (a.full()) return Mask::Uniform(rect, survival <= 8);
  return DetectUniformFill(HWY_DYNAMIC_DISPATCH(RunAutomatonKernel)(
      arena, rect, AlignMask(arena, rect.Expand(1), a), birth, survival));
}

Mask FloodFillBounded(Arena& arena, const Rect& rect, const Mask& start,
                      const Mask& open, int64_t steps) {
  const Rect input_rect = rect.Expand(steps);
  const Mask sources = And(arena, input_rect, start, open);
  if (sources.fill != Mask::FillState::kUnknown) return sources;
  const MutableMask reached = MutableMask::AllocateZeroed(arena, input_rect);
  reached.Draw(sources, input_rect);
  HWY_DYNAMIC_DISPATCH(FloodFillKernel)(
      reached, AlignMask(arena, input_rect, open).words, steps);
  return DetectUniformFill(
      AlignMask(arena, rect, reached.mask().Translate(0, steps)));
}

Mask FindSimplePoints(Arena& arena, const Rect& rect, const Mask& solid) {
  solid.CheckCovers(rect.Expand(1));
  if (solid.fill != Mask::FillState::kUnknown) return Mask::Uniform(rect, true);
  return HWY_DYNAMIC_DISPATCH(FindSimplePointsKernel)(
      arena, rect, AlignMask(arena, rect.Expand(1), solid));
}

Mask MakeParityMask(Arena& arena, const Rect& rect, int x_parity,
                    int y_parity) {
  const uint64_t bits = 0x5555555555555555U << ((rect.x ^ x_parity) & 1);
  const int64_t rows = MutableMask::GetStride(rect) + 8;
  auto* column = arena.Allocate<uint64_t>(rows);
  for (int64_t row = 0; row < rows; row += 2) {
    column[row] = ((rect.y ^ y_parity) & 1) == 0 ? bits : 0;
    column[row + 1] = column[row] ^ bits;
  }
  return {column, 0, rect};
}

}  // namespace terrane
#endif  // HWY_ONCE
