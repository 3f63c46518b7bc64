#ifndef TERRANE_SERVER_SERVICE_EDITS_WORLD_SIZE_LIMIT_H_
#define TERRANE_SERVER_SERVICE_EDITS_WORLD_SIZE_LIMIT_H_

#include <atomic>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "server/rpc/quota.h"
#include "server/service/worlds/saved_world.h"

namespace terrane {

// The rules of --max-world-mb; see docs/storage.md. Thread-safe.
class WorldSizeLimit {
 public:
  // In bytes, including the edit that is being checked.
  struct Usage {
    uint64_t chunks = 0;
    uint64_t records = 0;        // The world's idempotency records.
    uint64_t token_records = 0;  // Those of the edit's token.
  };

  explicit WorldSizeLimit(uint64_t max_bytes) : max_bytes_(max_bytes) {}

  uint64_t max_bytes() const { return max_bytes_; }

  // These two return RESOURCE_EXHAUSTED, and count and log the rejection.
  // For an edit that enlarges the chunks of `world`.
  absl::Status CheckGrowth(SavedWorld& world, const Usage& usage);
  // For an edit that adds an idempotency record.
  absl::Status CheckRecord(SavedWorld& world, const Usage& usage);

  Quota::Usage GetUsage(uint64_t largest_world_bytes) const;

 private:
  absl::Status Reject(SavedWorld& world, std::string_view message);

  const uint64_t max_bytes_;
  std::atomic<uint64_t> rejection_count_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_WORLD_SIZE_LIMIT_H_
