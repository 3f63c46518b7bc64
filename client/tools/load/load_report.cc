#include "client/tools/load/load_report.h"

#include <algorithm>

#include "client/cpp/region.h"

namespace terrane::client {

absl::Status LoadReport::RecordChunk(const v1::World& world,
                                     const v1::Chunk& chunk) {
  // Decompressing every chunk would make the client the bottleneck.
  constexpr int kValidationInterval = 256;
  tile_bytes += static_cast<int64_t>(chunk.tiles().size());
  return chunks++ % kValidationInterval == 0
             ? DecompressChunk(world, chunk).status()
             : absl::OkStatus();
}

void LoadReport::RecordError(const absl::Status& status) {
  if (!status.ok()) ++errors;
  first_error.Update(status);
}

bool LoadReport::IsClientBottleneck() const {
  constexpr double kFullCore = 0.9;
  constexpr double kTimerNoiseMs = 2;
  const double p99 =
      std::max(calls.GetPercentileMs(99), edits.GetPercentileMs(99));
  return client_cpu > kFullCore ||
         client_lag.GetPercentileMs(99) > std::max(kTimerNoiseMs, p99 / 2);
}

}  // namespace terrane::client
