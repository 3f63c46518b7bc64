#ifndef TERRANE_SERVER_GENERATOR_GRID_PERLIN_H_
#define TERRANE_SERVER_GENERATOR_GRID_PERLIN_H_

#include <cstdint>
#include <vector>

#include "server/generator/grid/arena.h"
#include "server/generator/grid/field.h"
#include "server/generator/grid/rect.h"

namespace terrane {

struct Octave {
  // The frequency in lattice cells per tile, with 32 fraction bits.
  uint64_t step_x = 0;
  uint64_t step_y = 0;
  // The octave's weight, with 16 fraction bits. The weights sum to 1.
  int32_t weight = kOne;
};

struct Fractal {
  static constexpr int kMaxOctaves = 12;

  std::vector<Octave> octaves;
  bool ridged = false;   // Each octave is 1 - 2|v|, with crests at v = 0.
  bool along_x = false;  // All rows are equal.
};

// Returns fractal Perlin noise in [0, 1].
//
// An octave's key is Hash(key, octave). Each axis (0 for x, 1 for y) has the
// offset Hash(octave_key, axis), and hashes its cells with the key
// Hash(octave_key, axis + 2). A tile's position is tile * step + offset, modulo
// 2^64. A corner's gradient is one of 16 directions, selected by bits 8 to 11
// of Scramble(column_hash ^ row_hash); see position_hash-inl.h.
Field GeneratePerlinNoise(Arena& arena, const Rect& rect,
                          const Fractal& fractal, uint64_t key);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_PERLIN_H_
