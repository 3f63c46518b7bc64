#ifndef TERRANE_SERVER_SERVICE_WORLDS_RESOLVED_WORLD_H_
#define TERRANE_SERVER_SERVICE_WORLDS_RESOLVED_WORLD_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/mutex.h"
#include "server/generator/graph/world.h"
#include "server/generator/grid/rect.h"
#include "server/recipes/seed_code.h"

namespace terrane {

class SavedWorld;
namespace stored {
class Definition;
}  // namespace stored

// The world that a WorldRef resolves to. Thread-safe.
class ResolvedWorld {
 public:
  // Values that are expensive to compute, and so are computed on first use.
  struct LazyMetadata {
    absl::StatusOr<Point> spawn;
    absl::StatusOr<std::string> code;
  };

  // The additional state of a saved world. Each change to its definition
  // creates a new ResolvedWorld that shares the same SavedWorld.
  struct SavedState {
    std::shared_ptr<SavedWorld> world;
    std::shared_ptr<const stored::Definition> definition;
    uint64_t definition_version;
  };

  // `ref_bytes` is the serialized size of the WorldRef, for memory accounting.
  ResolvedWorld(World world, WorldSpec spec, std::string seed_text,
                size_t ref_bytes, SavedState saved = {});

  const World& generator() const { return world_; }
  const WorldDescription& description() const { return world_.description(); }
  const WorldSpec& spec() const { return spec_; }
  const std::string& seed_text() const { return seed_text_; }
  const std::string& fingerprint() const { return fingerprint_; }
  const Rect& chunk_bounds() const { return chunk_bounds_; }
  // saved() and definition() are null unless the world is saved, and therefore
  // editable.
  const std::shared_ptr<SavedWorld>& saved() const { return saved_.world; }
  const stored::Definition* definition() const {
    return saved_.definition.get();
  }
  uint64_t definition_version() const { return saved_.definition_version; }
  size_t bytes() const;

  // The first call is slow, so it must run on a worker. Fails only if it is
  // interrupted.
  absl::StatusOr<const LazyMetadata*> GetLazyMetadata() const;
  bool HasLazyMetadata() const { return has_lazy_metadata_; }

  // Returns the serialized DescribeWorldResponse for callers who may, or may
  // not, see the seed. A small one is cached, because every joining player
  // asks.
  std::string GetDescriptionReply(
      bool with_seed, absl::FunctionRef<std::string()> serialize) const;

  // Returns OUT_OF_RANGE unless all of `chunks` is inside the world.
  absl::Status CheckChunksInBounds(const Rect& chunks) const;
  // Returns the chunks that `tiles` overlaps.
  Rect GetOverlappingChunks(const Rect& tiles) const;
  Point GetContainingChunk(Point tile) const {
    const Rect chunks = GetOverlappingChunks(Rect::FromPoint(tile));
    return {chunks.x, chunks.y};
  }

 private:
  World world_;
  WorldSpec spec_;
  std::string seed_text_;
  std::string fingerprint_;
  size_t ref_bytes_;
  Rect chunk_bounds_;
  SavedState saved_;
  mutable std::atomic<bool> has_lazy_metadata_ = false;
  mutable std::once_flag lazy_metadata_once_;
  mutable LazyMetadata lazy_metadata_;
  mutable Mutex replies_mutex_;
  mutable std::array<std::string, 2> description_replies_
      ABSL_GUARDED_BY(replies_mutex_);
};

using WorldPtr = std::shared_ptr<const ResolvedWorld>;

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_RESOLVED_WORLD_H_
