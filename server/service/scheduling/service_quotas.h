#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_SERVICE_QUOTAS_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_SERVICE_QUOTAS_H_

#include <vector>

#include "server/rpc/quota.h"
#include "server/service/limits.h"

namespace terrane {

// The server-wide quotas that handlers acquire.
struct ServiceQuotas {
  explicit ServiceQuotas(size_t cache_mb)
      : watched_chunks(
            {.limit = kBaseWatchedChunks + (kWatchedChunksPerCacheMb *
                                            static_cast<int64_t>(cache_mb)),
             .unit = "chunks in large views",
             .metric_label = "chunks in view"}) {}

  std::vector<Quota::Usage> GetUsage() const {
    return {chunk_streams.GetUsage(),     watch_calls.GetUsage(),
            watched_chunks.GetUsage(),    searches.GetUsage(),
            renders.GetUsage(),           render_pixels.GetUsage(),
            queued_edit_bytes.GetUsage(), transfers.GetUsage()};
  }

  Quota chunk_streams{{.limit = kMaxChunkStreams,
                       .unit = "GetChunks streams",
                       .metric_label = "GetChunks streams"}};
  Quota watch_calls{{.limit = kMaxWatchCalls,
                     .unit = "Watch calls",
                     .metric_label = "Watch calls"}};
  Quota watched_chunks;
  Quota searches{
      {.limit = kMaxSearches, .unit = "searches", .metric_label = "searches"}};
  Quota renders{{.limit = kMaxRenders,
                 .unit = "images being rendered",
                 .metric_label = "pictures being drawn"}};
  Quota render_pixels{{.limit = kMaxRenderingPixels,
                       .unit = "pixels being rendered",
                       .metric_label = "pixels being drawn"}};
  Quota queued_edit_bytes{{.limit = kMaxQueuedEditBytes,
                           .unit = "bytes of queued edits",
                           .metric_label = "bytes of edits waiting"}};
  Quota transfers{{.limit = kMaxTransfers,
                   .unit = "backups and restores",
                   .metric_label = "backups and restores"}};
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_SERVICE_QUOTAS_H_
