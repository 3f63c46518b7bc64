#ifndef TERRANE_CLIENT_TOOLS_LOAD_LOAD_REPORT_H_
#define TERRANE_CLIENT_TOOLS_LOAD_LOAD_REPORT_H_

#include <cstdint>

#include "absl/status/status.h"
#include "client/tools/load/latency_histogram.h"
#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Latencies are measured from the due time rather than the send time, which
// avoids coordinated omission.
struct LoadReport {
  // Decompresses one chunk in 256, and returns an error if it is corrupt.
  absl::Status RecordChunk(const v1::World& world, const v1::Chunk& chunk);
  // Ignores an OK status.
  void RecordError(const absl::Status& status);
  // Whether this client, rather than the server, limited the results.
  bool IsClientBottleneck() const;

  int64_t chunks = 0;
  int64_t tile_bytes = 0;  // As transferred.
  double seconds = 0;
  int64_t errors = 0;  // Calls that failed, or had missing or corrupt chunks.
  absl::Status first_error;
  LatencyHistogram calls;  // Until a call ends or a move's view is complete.
  LatencyHistogram rejections;  // Of calls that reached a server's limit.

  // Recorded only by Scenario::kPlayers.
  LatencyHistogram joins;  // Until the first complete view.
  LatencyHistogram edits;  // Until acknowledged and delivered to all.

  double client_cpu = 0;        // In cores.
  LatencyHistogram client_lag;  // The client's own scheduling delay.
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_LOAD_REPORT_H_
