#include "server/service/worlds/resolved_world.h"

#include <utility>

#include "common/format.h"

namespace terrane {

namespace {

constexpr size_t kMaxCachedReplyBytes = size_t{8} << 10;

}  // namespace

ResolvedWorld::ResolvedWorld(World world, WorldSpec spec, std::string seed_text,
                             size_t ref_bytes, SavedState saved)
    : world_(std::move(world)),
      spec_(std::move(spec)),
      seed_text_(std::move(seed_text)),
      fingerprint_(Format("{:016x}", world_.fingerprint())),
      ref_bytes_(ref_bytes),
      chunk_bounds_(GetOverlappingChunks(description().bounds)),
      saved_(std::move(saved)) {}

size_t ResolvedWorld::bytes() const {
  constexpr size_t kSmallStringsBytes = 256;
  constexpr size_t kSettingBytes = 128;
  // The WorldRef's text is stored three times: as the cache key, in the
  // specification and in the seed code.
  return sizeof(*this) + world_.bytes() + (3 * ref_bytes_) +
         (spec_.settings.size() * kSettingBytes) + kSmallStringsBytes +
         kMaxCachedReplyBytes;
}

// Concurrent first calls each compute the metadata, so that none waits for a
// suspended job. The plan cache lets them share the expensive part.
absl::StatusOr<const ResolvedWorld::LazyMetadata*>
ResolvedWorld::GetLazyMetadata() const {
  if (has_lazy_metadata_) return &lazy_metadata_;
  absl::StatusOr<Point> spawn = world_.FindSpawn();
  if (absl::IsCancelled(spawn.status())) return spawn.status();
  std::call_once(lazy_metadata_once_, [&] {
    lazy_metadata_ = {.spawn = std::move(spawn),
                      .code = EncodeSeedCode(spec_, world_)};
    has_lazy_metadata_ = true;
  });
  return &lazy_metadata_;
}

std::string ResolvedWorld::GetDescriptionReply(
    bool with_seed, absl::FunctionRef<std::string()> serialize) const {
  {
    const MutexLock lock(replies_mutex_);
    if (const std::string& cached = description_replies_[with_seed ? 1 : 0];
        !cached.empty())
      return cached;
  }
  std::string reply = serialize();
  const MutexLock lock(replies_mutex_);
  if (reply.size() <= kMaxCachedReplyBytes)
    description_replies_[with_seed ? 1 : 0] = reply;
  return reply;
}

absl::Status ResolvedWorld::CheckChunksInBounds(const Rect& chunks) const {
  if (chunk_bounds_.Contains(chunks)) return absl::OkStatus();
  Point outside = {chunks.x, chunks.y};
  if (chunk_bounds_.Contains(outside)) {
    outside = {chunks.right() - 1, chunks.bottom() - 1};
  }
  return absl::OutOfRangeError(Format(
      "chunk {},{} is outside the world, whose chunks run from {},{} to {},{}",
      outside.x, outside.y, chunk_bounds_.x, chunk_bounds_.y,
      chunk_bounds_.right() - 1, chunk_bounds_.bottom() - 1));
}

Rect ResolvedWorld::GetOverlappingChunks(const Rect& tiles) const {
  return description().GetOverlappingChunks(tiles);
}

}  // namespace terrane
