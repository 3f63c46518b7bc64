// Perlin noise on a regular grid is separable. Along one lattice row, the blend
// of a cell's two corners is A(x) + fy * B(x). A and B are computed once per
// lattice row, so a tile costs three multiplications per octave. Sums have 14
// fraction bits, and weights have 15.

#include "server/generator/grid/perlin.h"

#include <algorithm>
#include <cstdint>

#include "server/generator/grid/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/generator/grid/perlin.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/position_hash-inl.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

constexpr int16_t kSumOne = 1 << 14;
// Scales one octave, whose peak is sqrt(1/2), to [-1, 1].
constexpr int64_t kFullAmplitude = 23420;

// 127 * cos(11.25 + 22.5 * i degrees). The sines start at index 4. No gradient
// is axis-aligned, which would make the lattice visible.
alignas(16) constexpr int8_t kCosines[20] = {
    125, 106, 71, 25, -25, -71, -106, -125, -125, -106,
    -71, -25, 25, 71, 106, 125, 125,  106,  71,   25};

// Looks up both bytes of each lane in `table`. The low byte only adds rounding
// noise.
HWY_INLINE VecI16 LookUpGradient(const int8_t* table, VecI16 direction) {
#if HWY_TARGET == HWY_SCALAR
  return VecI16(
      static_cast<int16_t>((table[direction.raw >> 8] * 256) +
                           static_cast<uint8_t>(table[direction.raw & 15])));
#else
  const hn::Repartition<int8_t, Tag<int16_t>> bytes;
  return hn::TableLookupBytes(hn::BitCast(kI16, hn::LoadDup128(bytes, table)),
                              direction);
#endif
}

HWY_INLINE VecI16 MultiplyQ15(VecI16 a, VecI16 b) {
  return hn::MulFixedPoint15(a, b);
}

// Computes 6t^5 - 15t^4 + 10t^3, expanded around t = 1/2 so that no term
// exceeds 1.
HWY_INLINE VecI16 ComputeFade(VecI16 t) {
  const VecI16 c = hn::Add(hn::Add(t, t), hn::Set(kI16, -32767));
  const VecI16 c2 = MultiplyQ15(c, c);
  const VecI16 inner =
      hn::Sub(hn::Set(kI16, 20480), MultiplyQ15(c2, hn::Set(kI16, 6144)));
  const VecI16 odd =
      MultiplyQ15(c, hn::Sub(hn::Set(kI16, 30720), MultiplyQ15(c2, inner)));
  // Rounding can leave [0, 1], and wraparound would appear as a stripe, so
  // saturate.
  return hn::Max(hn::SaturatedAdd(odd, hn::Set(kI16, 16384)), hn::Zero(kI16));
}

// One axis of one octave, starting at the rectangle's first tile.
struct OctaveAxis {
  OctaveAxis(uint64_t octave_key, int axis, int64_t first_tile,
             uint64_t tile_step)
      : start(Hash(octave_key, axis) +
              (static_cast<uint64_t>(first_tile) * tile_step)),
        step(tile_step),
        key(Hash(octave_key, axis + 2)) {}

  // Returns the lattice positions of the tiles with the indices `i`, relative
  // to the cell of tile 0, with 16 fraction bits. They are exact in 32-bit
  // lanes, because the tile count times `step` is below 2^16 cells.
  HWY_INLINE VecU32 ComputePositions(VecU32 i) const {
    const auto linear = [&](uint64_t from, uint64_t slope) HWY_ATTR {
      return hn::Add(hn::Set(kU32, static_cast<uint32_t>(from)),
                     hn::Mul(i, hn::Set(kU32, static_cast<uint32_t>(slope))));
    };
    return hn::Add(linear((start >> 16) & 0xffff, step >> 16),
                   hn::ShiftRight<16>(linear(start & 0xffff, step & 0xffff)));
  }
  // Returns the hashes of `cells`, which are relative to the cell of tile 0.
  HWY_INLINE VecU32 ComputeHashes(VecU32 cells) const {
    return HashCells(
        hn::Add(cells, hn::Set(kU32, static_cast<uint32_t>(start >> 32))), key);
  }

  uint64_t start;
  uint64_t step;
  uint64_t key;
};

// Returns the 15-bit fractional part of `position` in the high half of each
// lane.
HWY_INLINE VecU32 ExtractFraction(VecU32 position) {
  return hn::ShiftRight<1>(hn::ShiftLeft<16>(position));
}

// The per-column and per-row lookup tables of one octave.
struct OctaveTables {
  int16_t amplitude;
  int16_t* left_hash;
  int16_t* right_hash;
  int16_t* fraction_x;
  int64_t lattice_rows;
  uint32_t* lattice_hash;
  uint32_t* lattice_row;  // Index of the one above each tile row.
  uint32_t* fade_y;
  uint32_t* above_weight;  // Weight of B on the row above.
  uint32_t* below_weight;
};

HWY_INLINE void PrepareColumns(Arena& arena, const OctaveAxis axis,
                               int64_t width, OctaveTables& tables) {
  tables.left_hash = arena.Allocate<int16_t>(3 * PadLaneCount(width));
  tables.right_hash = tables.left_hash + PadLaneCount(width);
  tables.fraction_x = tables.right_hash + PadLaneCount(width);
  const int64_t end =
      CeilDiv(width, GetLaneCount<int16_t>()) * GetLaneCount<int16_t>();
  for (int64_t x = 0; x < end; x += GetLaneCount<uint32_t>()) {
    // Padding lanes repeat the last column. The field's range, which decides
    // what is evaluated later, is then equal on every SIMD target.
    const VecU32 position = axis.ComputePositions(hn::Min(
        MakeSequence(x), hn::Set(kU32, static_cast<uint32_t>(width - 1))));
    const VecU32 cell = hn::ShiftRight<16>(position);
    StoreHighHalves(axis.ComputeHashes(cell), tables.left_hash + x);
    StoreHighHalves(axis.ComputeHashes(hn::Add(cell, hn::Set(kU32, 1))),
                    tables.right_hash + x);
    StoreHighHalves(ExtractFraction(position), tables.fraction_x + x);
  }
}

HWY_INLINE void PrepareRows(Arena& arena, const OctaveAxis axis, int64_t rows,
                            OctaveTables& tables) {
  // Above one cell per tile, tile rows share no lattice rows, so each gets two
  // entries.
  const bool shared = axis.step <= (uint64_t{1} << 32);
  tables.lattice_rows =
      shared
          ? static_cast<int64_t>(
                ((axis.start & 0xffffffff) + ((rows - 1) * axis.step)) >> 32) +
                2
          : 2 * rows;
  tables.lattice_row = arena.Allocate<uint32_t>(4 * PadLaneCount(rows));
  tables.fade_y = tables.lattice_row + PadLaneCount(rows);
  tables.above_weight = tables.fade_y + PadLaneCount(rows);
  tables.below_weight = tables.above_weight + PadLaneCount(rows);
  tables.lattice_hash = arena.Allocate<uint32_t>(tables.lattice_rows);
  for (int64_t row = 0; row < rows; row += GetLaneCount<uint32_t>()) {
    const VecU32 position = axis.ComputePositions(MakeSequence(row));
    hn::Store(hn::ShiftRight<16>(position), kU32, tables.lattice_row + row);
    StoreHighHalvesDuplicated(ExtractFraction(position), tables.fade_y + row);
    const VecI16 fraction =
        hn::BitCast(kI16, hn::Load(kU32, tables.fade_y + row));
    const auto store = [&](VecI16 duplicated, uint32_t* out) HWY_ATTR {
      hn::Store(duplicated, kI16, reinterpret_cast<int16_t*>(out + row));
    };
    const VecI16 fade = ComputeFade(fraction);
    store(fade, tables.fade_y);
    store(hn::Sub(fraction, MultiplyQ15(fade, fraction)), tables.above_weight);
    store(hn::Sub(MultiplyQ15(fade, fraction), fade), tables.below_weight);
  }
  for (int64_t row = 0; !shared && row < rows; ++row) {
    tables.lattice_hash[2 * row] = tables.lattice_row[row];
    tables.lattice_hash[(2 * row) + 1] = tables.lattice_row[row] + 1;
    tables.lattice_row[row] = 2 * row;
  }
  for (int64_t row = 0; row < tables.lattice_rows;
       row += GetLaneCount<uint32_t>()) {
    const VecU32 cell =
        shared ? MakeSequence(row) : hn::Load(kU32, tables.lattice_hash + row);
    StoreHighHalvesDuplicated(axis.ComputeHashes(cell),
                              tables.lattice_hash + row);
  }
}

// Computes A and B on every lattice row, for one vector of columns.
HWY_INLINE void BlendCorners(const OctaveTables& tables, int64_t x,
                             int16_t* HWY_RESTRICT terms, int64_t pitch) {
  const VecI16 left_hash = hn::Load(kI16, tables.left_hash + x);
  const VecI16 right_hash = hn::Load(kI16, tables.right_hash + x);
  const VecI16 fraction = hn::Load(kI16, tables.fraction_x + x);
  const VecI16 amplitude = hn::Set(kI16, tables.amplitude);
  const VecI16 right_y = MultiplyQ15(ComputeFade(fraction), amplitude);
  const VecI16 left_y = hn::Sub(amplitude, right_y);
  const VecI16 left_x = MultiplyQ15(left_y, fraction);
  const VecI16 right_x = hn::Sub(MultiplyQ15(right_y, fraction), right_y);
  const VecI16 direction_bits = hn::Set(kI16, 0x0f0f);
  const uint32_t* lattice_hash = tables.lattice_hash;
  const int64_t lattice_rows = tables.lattice_rows;
  for (int64_t row = 0; row < lattice_rows; ++row) {
    const VecI16 row_hash = Broadcast(lattice_hash[row]);
    const VecI16 left =
        hn::And(Scramble(hn::Xor(left_hash, row_hash)), direction_bits);
    const VecI16 right =
        hn::And(Scramble(hn::Xor(right_hash, row_hash)), direction_bits);
    hn::Store(hn::Add(MultiplyQ15(LookUpGradient(kCosines, left), left_x),
                      MultiplyQ15(LookUpGradient(kCosines, right), right_x)),
              kI16, terms + (row * pitch));
    hn::Store(
        hn::Add(MultiplyQ15(LookUpGradient(kCosines + 4, left), left_y),
                MultiplyQ15(LookUpGradient(kCosines + 4, right), right_y)),
        kI16, terms + (row * pitch) + GetLaneCount<int16_t>());
  }
}

// A and B on the lattice rows above and below, for one vector of columns.
struct CellTerms {
  VecI16 above_a;
  VecI16 delta_a;
  VecI16 above_b;
  VecI16 below_b;
};

// Adds one octave to `sums`, which has kVectors vectors per tile row.
template <int kVectors, bool kRidged>
HWY_INLINE void AddOctave(const OctaveTables tables, int64_t x, int64_t rows,
                          int16_t* HWY_RESTRICT terms,
                          int16_t* HWY_RESTRICT sums) {
  const int64_t lanes = GetLaneCount<int16_t>();
  const int64_t pitch = 2 * kVectors * lanes;
  for (int v = 0; v < kVectors; ++v) {
    BlendCorners(tables, x + (v * lanes), terms + (2 * v * lanes), pitch);
  }
  const auto add_row = [&](int64_t row, int v, const CellTerms& cell) HWY_ATTR {
    const VecI16 value = hn::Add(
        hn::Add(cell.above_a,
                MultiplyQ15(cell.delta_a, Broadcast(tables.fade_y[row]))),
        hn::Add(
            MultiplyQ15(cell.above_b, Broadcast(tables.above_weight[row])),
            MultiplyQ15(cell.below_b, Broadcast(tables.below_weight[row]))));
    int16_t* HWY_RESTRICT out = sums + (((row * kVectors) + v) * lanes);
    const VecI16 sum = hn::Load(kI16, out);
    hn::Store(kRidged ? hn::Sub(sum, hn::Abs(value)) : hn::Add(sum, value),
              kI16, out);
  };
  const auto load = [&](int64_t row, int v) HWY_ATTR {
    const int16_t* above =
        terms + (tables.lattice_row[row] * pitch) + (2 * v * lanes);
    const VecI16 a = hn::Load(kI16, above);
    return CellTerms{a, hn::Sub(hn::Load(kI16, above + pitch), a),
                     hn::Load(kI16, above + lanes),
                     hn::Load(kI16, above + pitch + lanes)};
  };
  // Keep a cell's terms in registers for all of its tile rows.
  for (int64_t row = 0; row < rows;) {
    // The initializer avoids the implicit constructor, which lacks this SIMD
    // target's attributes and so does not compile on Arm.
    CellTerms cells[kVectors] = {};
    for (int v = 0; v < kVectors; ++v) cells[v] = load(row, v);
    const uint32_t lattice_row = tables.lattice_row[row];
    do {
      for (int v = 0; v < kVectors; ++v) add_row(row, v, cells[v]);
      ++row;
    } while (row < rows && tables.lattice_row[row] == lattice_row);
  }
}

struct PerlinState {
  OctaveTables octaves[Fractal::kMaxOctaves];
  int octave_count;
  bool ridged;
  int16_t* terms;
  int16_t* sums;
};

// Converts the sums to 32 bits, stores them in the columns of `out` from `x`
// on, and extends `out.range`.
template <int kVectors>
HWY_INLINE void StoreColumns(const PerlinState& state, int64_t x, Field& out) {
  const Tag<int32_t> wide;
  const hn::Rebind<int16_t, Tag<int32_t>> narrow;
  const int64_t lanes = kVectors * GetLaneCount<int16_t>();
  const Field field = out;
  int16_t* HWY_RESTRICT sums = state.sums;
  // Convert to [0, 1] with 15 fraction bits. A regular sum is in [-1, 1], and a
  // ridged sum in [0, 1].
  const VecI16 ridged = hn::Set(kI16, state.ridged ? -1 : 0);
  VecI16 low = hn::Set(kI16, INT16_MAX);
  VecI16 high = hn::Zero(kI16);
  for (int64_t i = 0; i < field.stored_rows() * lanes;
       i += GetLaneCount<int16_t>()) {
    const VecI16 sum = hn::Load(kI16, sums + i);
    const VecI16 value = hn::Max(
        hn::SaturatedAdd(
            sum, hn::IfVecThenElse(ridged, sum, hn::Set(kI16, kSumOne))),
        hn::Zero(kI16));
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    hn::Store(value, kI16, sums + i);
  }
  const auto widen = [&](const int16_t* from) HWY_ATTR {
    return hn::ShiftLeft<1>(hn::PromoteTo(wide, hn::Load(narrow, from)));
  };
  const int64_t width = std::min(lanes, field.rect.width - x);
  for (int64_t row = 0; row < field.stored_rows(); ++row) {
    HWY_UNROLL(6)
    for (int64_t i = 0; i < lanes; i += GetLaneCount<int32_t>()) {
      if (i < width)
        hn::Store(widen(sums + (row * lanes) + i), wide,
                  field.GetRow(row) + x + i);
    }
  }
  hn::Store(low, kI16, sums);
  hn::Store(high, kI16, sums + GetLaneCount<int16_t>());
  for (int64_t i = 0; i < GetLaneCount<int16_t>();
       i += GetLaneCount<int32_t>()) {
    out.range = {std::min<int64_t>(out.range.low, hn::GetLane(hn::MinOfLanes(
                                                      wide, widen(sums + i)))),
                 std::max<int64_t>(
                     out.range.high,
                     hn::GetLane(hn::MaxOfLanes(
                         wide, widen(sums + GetLaneCount<int16_t>() + i))))};
  }
}

// Fills kVectors vectors of columns, starting at `x`.
template <int kVectors>
HWY_NOINLINE void FillColumns(const PerlinState& state, int64_t x, Field& out) {
  const int64_t rows = out.stored_rows();
  const VecI16 start = hn::Set(kI16, state.ridged ? kSumOne : 0);
  int16_t* sums = state.sums;
  for (int64_t i = 0; i < rows * kVectors; ++i)
    hn::Store(start, kI16, sums + (i * GetLaneCount<int16_t>()));
  for (int i = 0; i < state.octave_count; ++i) {
    if (state.ridged) {
      AddOctave<kVectors, true>(state.octaves[i], x, rows, state.terms, sums);
    } else {
      AddOctave<kVectors, false>(state.octaves[i], x, rows, state.terms, sums);
    }
  }
  StoreColumns<kVectors>(state, x, out);
}

void FillPerlin(Arena& arena, const Fractal& fractal, uint64_t key,
                Field& out) {
  const Arena::Scope scope(arena);
  const Rect rect = out.rect;
  const int64_t rows = out.stored_rows();
  PerlinState state;
  state.octave_count = static_cast<int>(fractal.octaves.size());
  state.ridged = fractal.ridged;
  int64_t work_per_16_tiles = 0;
  for (int i = 0; i < state.octave_count; ++i) {
    const Octave& octave = fractal.octaves[i];
    WorkMeter::Charge(48 + rect.width + (2 * rows));
    // A higher frequency has more lattice rows, up to two per tile row.
    work_per_16_tiles += 1 + std::min<int64_t>(octave.step_y >> 30, 8);
    const uint64_t octave_key = Hash(key, i);
    OctaveTables& tables = state.octaves[i];
    tables.amplitude =
        static_cast<int16_t>((kFullAmplitude * octave.weight) >> kFractionBits);
    PrepareColumns(arena, OctaveAxis(octave_key, 0, rect.x, octave.step_x),
                   rect.width, tables);
    PrepareRows(
        arena,
        OctaveAxis(octave_key, 1, fractal.along_x ? 0 : rect.y, octave.step_y),
        rows, tables);
  }
  const int64_t lanes = GetLaneCount<int16_t>();
  state.sums = arena.Allocate<int16_t>(rows * 3 * lanes);
  state.terms = arena.Allocate<int16_t>((2 * rows) * 2 * 3 * lanes);
  out.range = {kOne, 0};
  // Vectors that are filled in one call share the loads of each row's weights.
  const int64_t work_per_column = CeilDiv(rows * work_per_16_tiles, 16);
  for (int64_t x = 0; x < rect.width;) {
    const int64_t first = x;
    const int64_t remaining = CeilDiv(rect.width - x, lanes);
    if (remaining == 1) {
      FillColumns<1>(state, x, out);
      x += lanes;
    } else if (remaining == 2 || remaining == 4) {
      FillColumns<2>(state, x, out);
      x += 2 * lanes;
    } else {
      FillColumns<3>(state, x, out);
      x += 3 * lanes;
    }
    WorkMeter::Charge((std::min(x, rect.width) - first) * work_per_column);
  }
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(FillPerlin);

Field GeneratePerlinNoise(Arena& arena, const Rect& rect,
                          const Fractal& fractal, uint64_t key) {
  Field out = Field::Allocate(arena, rect, {.equal_rows = fractal.along_x});
  HWY_DYNAMIC_DISPATCH(FillPerlin)(arena, fractal, key, out);
  return out;
}

}  // namespace terrane
#endif  // HWY_ONCE
