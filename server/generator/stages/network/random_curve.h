#ifndef TERRANE_SERVER_GENERATOR_STAGES_NETWORK_RANDOM_CURVE_H_
#define TERRANE_SERVER_GENERATOR_STAGES_NETWORK_RANDOM_CURVE_H_

#include <cstdint>
#include <vector>

#include "server/generator/grid/hash.h"
#include "server/generator/grid/polyline.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// A random curve between two tiles.
class RandomCurve {
 public:
  // `wander` has 16 fraction bits. The curve stays inside `bounds`, which must
  // contain both endpoints.
  RandomCurve(Point from, Point to, int32_t wander, const Rect& bounds,
              HashRng& rng);

  // Returns the interior control points, at most about 16 tiles apart. The
  // curve passes close to them.
  std::vector<Point> GetControlPoints() const;
  // Returns the curve with its corners smoothed.
  Polyline ToPolyline() const;

 private:
  std::vector<Point> control_points_;  // In subtiles, including both endpoints.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_NETWORK_RANDOM_CURVE_H_
