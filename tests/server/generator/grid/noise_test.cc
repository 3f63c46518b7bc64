#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "server/generator/grid/field_ops.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/perlin.h"
#include "server/generator/grid/white_noise.h"
#include "tests/support/reference_grid.h"
#include "tests/support/simd_targets.h"

namespace terrane {
namespace {

// Textbook Perlin noise in doubles, on the lattice that perlin.h describes.
class ReferenceOctave {
 public:
  ReferenceOctave(uint64_t key, const Octave& octave)
      : key_(key), octave_(octave) {}

  double At(Point tile) const {
    const uint64_t x =
        (static_cast<uint64_t>(tile.x) * octave_.step_x) + Hash(key_, 0);
    const uint64_t y =
        (static_cast<uint64_t>(tile.y) * octave_.step_y) + Hash(key_, 1);
    const double fx = std::ldexp(static_cast<uint32_t>(x), -32);
    const double fy = std::ldexp(static_cast<uint32_t>(y), -32);
    const auto corner = [&](int dx, int dy) {
      const double angle = ComputeGradientAngle((x >> 32) + dx, (y >> 32) + dy);
      return (std::cos(angle) * (fx - dx)) + (std::sin(angle) * (fy - dy));
    };
    return std::numbers::sqrt2 *
           std::lerp(std::lerp(corner(0, 0), corner(1, 0), ComputeFade(fx)),
                     std::lerp(corner(0, 1), corner(1, 1), ComputeFade(fx)),
                     ComputeFade(fy));
  }

 private:
  static double ComputeFade(double t) {
    return t * t * t * (t * (t * 6 - 15) + 10);
  }

  static uint16_t HashCell(uint32_t cell, uint64_t key) {
    uint32_t h = (cell ^ static_cast<uint32_t>(key)) * 0x21f0aaadU;
    h = ((h ^ (h >> 15)) + static_cast<uint32_t>(key >> 32)) * 0x735a2d97U;
    return ((h ^ (h >> 15)) * 0x9e3779b1U) >> 16;
  }

  // The angle is clockwise, because the kernel's sine table is its cosine table
  // advanced by a quarter turn.
  double ComputeGradientAngle(uint32_t column, uint32_t row) const {
    const int32_t product =
        static_cast<int16_t>(HashCell(column, Hash(key_, 2)) ^
                             HashCell(row, Hash(key_, 3))) *
        0x6d2b;
    return -((((product ^ (product >> 16)) >> 8) & 15) + 0.5) *
           std::numbers::pi / 8;
  }

  uint64_t key_;
  Octave octave_;
};

double ComputeReferenceFractal(const Fractal& fractal, uint64_t key,
                               Point tile) {
  double sum = 0;
  for (int64_t i = 0; const Octave& octave : fractal.octaves) {
    const double value = ReferenceOctave(Hash(key, i++), octave)
                             .At({tile.x, fractal.along_x ? 0 : tile.y});
    sum += (fractal.ridged ? 1 - std::abs(value) : (value + 1) / 2) *
           octave.weight / kOne;
  }
  return std::clamp(sum, 0.0, 1.0);
}

Fractal MakeFractal(double frequency, int count) {
  Fractal fractal;
  for (int i = 0; i < count; ++i) {
    const auto step = static_cast<uint64_t>(std::ldexp(frequency, 32 + i));
    fractal.octaves.push_back(
        {step, step, (kOne << (count - 1 - i)) / ((1 << count) - 1)});
  }
  return fractal;
}

double ComputeMaxError(const Fractal& fractal, const Rect& rect, uint64_t key) {
  Arena arena;
  const Field field = GeneratePerlinNoise(arena, rect, fractal, key);
  double max_error = 0;
  ForEachTile(rect, [&](Point tile) {
    const int32_t value = field.At(tile);
    const bool in_range = value >= field.range.low && value <= field.range.high;
    max_error = std::max(max_error, in_range ? std::abs((1.0 * value / kOne) -
                                                        ComputeReferenceFractal(
                                                            fractal, key, tile))
                                             : 1);
  });
  return max_error;
}

// The kernel's gradients have 8 bits.
constexpr double kTolerance = 0.012;

TEST(PerlinNoise, MatchesReferenceAtAnyPosition) {
  ForEachSimdTarget([] {
    HashRng rng(1);
    for (const double frequency : {0.0002, 0.01, 0.06, 0.37, 1.0}) {
      for (const int64_t corner :
           {int64_t{-30}, int64_t{INT32_MIN} - 5, int64_t{INT32_MAX} - 20}) {
        Fractal fractal =
            MakeFractal(frequency, static_cast<int>(rng.NextInRange(1, 5)));
        fractal.ridged = rng.NextInRange(0, 2) == 0;
        fractal.along_x = rng.NextInRange(0, 4) == 0;
        const Rect rect = {corner, corner + 7, rng.NextInRange(1, 170),
                           rng.NextInRange(1, 50)};
        EXPECT_LT(ComputeMaxError(fractal, rect, rng.Next()), kTolerance)
            << frequency << " at " << corner;
      }
    }
  });
}

TEST(PerlinNoise, MatchesReferenceAtEveryCellFraction) {
  ForEachSimdTarget([] {
    const Fractal fractal = MakeFractal(1.0 / 32768, 1);
    for (int64_t offset = 0; offset < 32768; offset += 1024) {
      EXPECT_LT(ComputeMaxError(fractal, {offset, 0, 1024, 1}, 5), kTolerance);
      EXPECT_LT(ComputeMaxError(fractal, {0, offset, 1, 1024}, 5), kTolerance);
    }
  });
}

TEST(UniformNoise, IsUniformAndIndependentOfNeighbors) {
  Arena arena;
  const Rect rect = {-250, -250, 500, 500};
  const Field field = GenerateWhiteNoise(arena, rect.Expand(64), 7, false);
  for (const Point step :
       {Point{1, 0}, Point{0, 1}, Point{1, 1}, Point{64, 0}, Point{0, 64}}) {
    std::vector<double> pairs(256);
    ForEachTile(rect, [&](Point tile) {
      ++pairs[((field.At(tile) >> 12) * 16) +
              (field.At({tile.x + step.x, tile.y + step.y}) >> 12)];
    });
    const double expected = 500.0 * 500 / 256;
    double chi_squared = 0;
    for (const double count : pairs)
      chi_squared += (count - expected) * (count - expected) / expected;
    EXPECT_LT(chi_squared, 350)
        << "255 degrees of freedom; step " << step.x << "," << step.y;
  }
}

TEST(UniformNoise, RandomMaskEqualsThresholdedNoise) {
  ForEachSimdTarget([] {
    Arena arena;
    const Rect rect = {-70, INT32_MAX - 9, 133, 21};
    const Field noise = GenerateWhiteNoise(arena, rect.Expand(3), 9, false);
    for (const int32_t threshold : {0, 1, 3000, 32768, 65535, 65536}) {
      const Mask mask = GenerateRandomMask(
          arena, rect, 9, MakeConstantField(arena, rect, threshold));
      ForEachTile(rect, [&](Point tile) {
        ASSERT_EQ(mask.At(tile), noise.At(tile) < threshold);
      });
    }
  });
}

}  // namespace
}  // namespace terrane
