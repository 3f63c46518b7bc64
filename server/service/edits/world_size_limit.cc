#include "server/service/edits/world_size_limit.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <string>

#include "common/format.h"

namespace terrane {

absl::Status WorldSizeLimit::CheckGrowth(SavedWorld& world,
                                         const Usage& usage) {
  if (usage.chunks + usage.records <= max_bytes_) return absl::OkStatus();
  return Reject(
      world,
      Format("world \"{}\" is full: the edit would bring it to {} bytes of "
             "chunks and {} of idempotency records, and the limit is {} MiB; "
             "remove objects, or raise --max-world-mb",
             world.name(), usage.chunks, usage.records, max_bytes_ >> 20));
}

absl::Status WorldSizeLimit::CheckRecord(SavedWorld& world,
                                         const Usage& usage) {
  // With the headroom, a full world still accepts edits with a request id.
  const uint64_t headroom = max_bytes_ / 16;
  const uint64_t capacity =
      max_bytes_ - std::min(usage.chunks, max_bytes_) + headroom;
  // A token may hold as much as it leaves free for other tokens.
  if (usage.records + usage.token_records <= capacity) return absl::OkStatus();
  return Reject(
      world,
      Format("the idempotency records of this token would total {} bytes, "
             "more than its share of the free space of world \"{}\"; they "
             "expire within two days. Omit request_id, or raise --max-world-mb",
             usage.token_records, world.name()));
}

Quota::Usage WorldSizeLimit::GetUsage(uint64_t largest_world_bytes) const {
  return {"bytes of a saved world", static_cast<int64_t>(largest_world_bytes),
          static_cast<int64_t>(max_bytes_), rejection_count_};
}

absl::Status WorldSizeLimit::Reject(SavedWorld& world,
                                    std::string_view message) {
  ++rejection_count_;
  if (world.TryAcquireLogPermit())
    spdlog::warn("an edit was rejected: {}", message);
  return absl::ResourceExhaustedError(std::string(message));
}

}  // namespace terrane
