#ifndef TERRANE_SERVER_GENERATOR_GRAPH_FEATURE_SET_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_FEATURE_SET_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "server/generator/graph/area.h"
#include "server/generator/graph/graph.h"
#include "server/generator/graph/plan.h"
#include "server/generator/grid/arena.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// The work units of producing or consuming one object.
inline constexpr int64_t kWorkPerObject = 16;

// The value of a node that produces several masks and a list of objects.
struct FeatureSet {
  std::span<const Mask> masks;
  // Includes at least the objects that overlap the masks' rectangle.
  std::span<const Object> objects;
};

// Returns the id of object number `index` that a stage places at `position`. It
// excludes the seed, because the hash is invertible and a saved world may keep
// its seed secret.
constexpr uint64_t MakeObjectId(uint64_t salt, Point position, int64_t index) {
  return Hash(Hash(~salt, position), index) >> 1;
}

// Builds a FeatureSet in an arena. Each mask is allocated on first use.
class FeatureSetBuilder {
 public:
  FeatureSetBuilder(Arena& arena, const Rect& rect, size_t mask_count)
      : arena_(arena), rect_(rect), masks_(mask_count) {}

  const Rect& rect() const { return rect_; }
  const MutableMask& mutable_mask(size_t index) {
    if (!masks_[index])
      masks_[index] = MutableMask::AllocateZeroed(arena_, rect_);
    return *masks_[index];
  }
  // Ignores `object` unless it overlaps rect().
  void Add(const Object& object);
  // Adds the objects of `plan`, and draws each of its masks onto the mask with
  // the same index.
  void Add(const Plan& plan);

  FeatureSet Finish() const;

 private:
  Arena& arena_;
  Rect rect_;
  absl::InlinedVector<std::optional<MutableMask>, 8> masks_;
  absl::InlinedVector<Object, 16> objects_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_FEATURE_SET_H_
