#ifndef TERRANE_SERVER_SERVICE_LIMITS_H_
#define TERRANE_SERVER_SERVICE_LIMITS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "server/recipes/recipe.h"
#include "server/rpc/method.h"

namespace terrane {

inline constexpr size_t kMaxWatchRequestBytes = size_t{512} << 10;
inline constexpr size_t kMaxEditRequestBytes = size_t{512} << 10;
inline constexpr size_t kMaxRestoreRequestBytes =
    (size_t{1} << 20) + kMaxRequestBytes;
// The admin may add `recipe_text` to any request.
inline constexpr size_t kLargestRequestBytes =
    kMaxRecipeBytes + kMaxRestoreRequestBytes;

// Limits per edit.
inline constexpr size_t kMaxEditTiles = 16384;
inline constexpr size_t kMaxEditObjects = 256;
inline constexpr size_t kMaxEditChunks = 64;
inline constexpr size_t kMaxRequestIdBytes = 64;
inline constexpr size_t kMaxObjectDataBytes = size_t{8} << 10;

// With at most 128 KiB of tiles, a chunk stays far below any client's message
// size limit.
inline constexpr size_t kMaxChunkObjectBytes = size_t{256} << 10;
inline constexpr size_t kMaxWorldNameBytes = 64;
inline constexpr size_t kMaxRevokedTokens = 4096;  // Per world.

// Limits per Watch call.
inline constexpr int64_t kMaxViews = 1024;
inline constexpr int64_t kMaxViewRadius = 32;
inline constexpr int64_t kMaxChunksInViews = 16384;
inline constexpr int64_t kMaxViewChunksPerSecond = 500'000;

// Server-wide limits on concurrent use.
inline constexpr int64_t kMaxQueuedCalls = 8192;  // Per priority.
// The longest queueing delay of a connection's own jobs at which its call is
// admitted. Admin calls and Priority::kPlayer are exempt.
inline constexpr std::chrono::milliseconds kMaxCallQueueDelay(500);
inline constexpr std::chrono::milliseconds kMaxBulkQueueDelay(2000);
inline constexpr int64_t kMaxChunkStreams = 1024;
inline constexpr int64_t kMaxWatchCalls = 32768;
// The limit on tracked chunks, at 100 to 300 bytes each, grows with the cache.
// A call's first kFreeChunksPerWatch count as part of the call.
inline constexpr int64_t kBaseWatchedChunks = int64_t{1} << 17;
inline constexpr int64_t kWatchedChunksPerCacheMb = 1536;
inline constexpr int64_t kFreeChunksPerWatch = 128;
// The limit on replies that are waiting to be written. Even at the limit, each
// connection may have kGuaranteedUnsentBytes. Small replies are not counted.
inline constexpr size_t kMaxUnsentBytes = size_t{16} << 20;
inline constexpr size_t kGuaranteedUnsentBytes = size_t{32} << 10;
inline constexpr size_t kSmallReplyBytes = size_t{4} << 10;
inline constexpr int64_t kMaxTransfers = 8;
// An edit is charged its memory, including the chunks generated for it.
inline constexpr int64_t kMaxQueuedEditBytes = int64_t{32} << 20;
// Idle saved worlds are evicted when their total size exceeds this.
inline constexpr size_t kMaxIdleWorldBytes = size_t{64} << 20;
inline constexpr int64_t kMaxSearches = 256;
inline constexpr int64_t kMaxRenders = 64;
inline constexpr int64_t kMaxRenderingPixels = int64_t{1} << 26;

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_LIMITS_H_
