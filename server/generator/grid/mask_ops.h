#ifndef TERRANE_SERVER_GENERATOR_GRID_MASK_OPS_H_
#define TERRANE_SERVER_GENERATOR_GRID_MASK_OPS_H_

#include <cstdint>

#include "server/generator/grid/arena.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

// Operations on masks. Each result covers at least `rect`, and is either
// allocated in `arena` or one of the inputs.

namespace terrane {

// ORs `(strip[row] & valid_bits) << shift` into each of the first `rows`
// elements of `words`.
void DrawStrip(const Mask::Strip& strip, uint64_t valid_bits, int shift,
               int64_t rows, uint64_t* words);

// Returns `mask` with its `fill` member computed.
Mask DetectUniformFill(const Mask& mask);

// Returns `a` in the memory layout of a MutableMask of `rect`. An empty mask is
// returned unchanged.
Mask AlignMask(Arena& arena, const Rect& rect, const Mask& a);

Mask And(Arena& arena, const Rect& rect, const Mask& a, const Mask& b);
Mask Or(Arena& arena, const Rect& rect, const Mask& a, const Mask& b);
// Returns the tiles of `a` that are not in `b`.
Mask AndNot(Arena& arena, const Rect& rect, const Mask& a, const Mask& b);
Mask Not(Arena& arena, const Rect& rect, const Mask& a);

// Returns the tiles within `radius_x` columns and `radius_y` rows of a tile of
// `a`.
Mask Dilate(Arena& arena, const Rect& rect, const Mask& a, int64_t radius_x,
            int64_t radius_y);

// Runs one cellular automaton generation. A clear tile is set if at least
// `birth` of its 8 neighbors are set, and a set tile stays set if at least
// `survival` are. Reads a margin of 1.
Mask RunAutomatonPass(Arena& arena, const Rect& rect, const Mask& a, int birth,
                      int survival);

// Returns the tiles of `open` that are connected to a tile of `start & open` by
// a 4-connected path in `open` of at most `steps` steps. Reads a margin of
// `steps`.
Mask FloodFillBounded(Arena& arena, const Rect& rect, const Mask& start,
                      const Mask& open, int64_t steps);

// Returns the simple points, in the sense of digital topology: the tiles that
// can individually become solid without disconnecting their open neighbors
// within the 3x3 neighborhood. Reads a margin of 1.
Mask FindSimplePoints(Arena& arena, const Rect& rect, const Mask& solid);

// Returns the tiles whose x and y coordinates have the given parities.
Mask MakeParityMask(Arena& arena, const Rect& rect, int x_parity, int y_parity);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_MASK_OPS_H_
