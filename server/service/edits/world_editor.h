#ifndef TERRANE_SERVER_SERVICE_EDITS_WORLD_EDITOR_H_
#define TERRANE_SERVER_SERVICE_EDITS_WORLD_EDITOR_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/service/edits/edit_applier.h"
#include "server/service/edits/mutable_chunk.h"
#include "server/service/edits/pending_edit.h"
#include "server/service/edits/world_size_limit.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/subscriber_registry.h"
#include "server/store/store.h"

namespace terrane {

// The rows that some edits of one world write, and their effect on subscribers.
struct WorldWrites {
  bool empty() const { return row.revision == base_revision; }
  // `transaction` must have locked the world at `base_revision`. Consumes
  // `chunks`.
  absl::Status WriteTo(store::Transaction& transaction);
  // Call on the StoreWriter thread, after the commit.
  void Publish();

  WorldPtr world;
  store::WorldRow row;
  uint64_t base_revision = 0;
  store::Time time;
  std::map<store::ChunkPosition, store::ChunkRow> chunks;
  // By token id and request id.
  std::map<std::pair<std::string, std::string>, store::IdempotencyRecord>
      records;
  // By token id, or RecordOwner::kAllTokens.
  std::map<std::string, uint64_t> added_record_bytes;
  std::vector<ChunkChange> changes;
};

// Computes the WorldWrites of a sequence of edits. A chunk that several edits
// touch is read, compressed and written once.
//
// An edit's cost is the bytes that it decodes and encodes; see
// MutableChunk::GetCost(). An edit is heavy if its chunks, or what it adds to
// them, cost over kMaxLightCost, or if it has to generate a chunk.
class WorldEditor {
 public:
  static constexpr size_t kMaxLightCost = size_t{512} << 10;

  enum class Mode : uint8_t {
    kLightEdits,
    kHeavyEdits,  // Accepts any edit, and holds one decoded chunk at a time.
  };

  // `row` must come from `snapshot`, and `world` must have its definition.
  WorldEditor(store::Snapshot& snapshot, WorldPtr world, store::WorldRow row,
              WorldSizeLimit& limit, Mode mode);

  // Sets `pending.result`, or returns false for a heavy edit in kLightEdits
  // mode. After an error the snapshot may be unusable.
  absl::StatusOr<bool> Apply(PendingEdit& pending);
  // The total over all Apply() calls.
  size_t cost() const { return flushed_cost_ + loaded_cost_; }
  WorldWrites Finish() &&;

 private:
  struct LoadedChunk {
    MutableChunk chunk;
    std::optional<size_t> stored_bytes;  // Set if the chunk has been edited.
  };
  struct EncodedRow {
    store::ChunkRow row;
    ChunkChange change;
    std::optional<size_t> previous_bytes;
  };

  absl::StatusOr<std::string> ReplayOrApply(const PendingEdit& pending);
  absl::StatusOr<std::string> TryApply(const PendingEdit& pending);
  absl::Status ApplyInPlace(const EditApplier& applier);
  absl::Status ApplyWithExactSize(const PendingEdit& pending,
                                  const EditApplier& applier,
                                  WorldSizeLimit::Usage usage);
  // Loads all chunks of a light edit.
  absl::Status LoadWithinLightCost(const PendingEdit& pending,
                                   const EditApplier& applier);
  absl::StatusOr<WorldSizeLimit::Usage> GetUsage(const PendingEdit& pending,
                                                 uint64_t new_record_bytes);
  absl::StatusOr<uint64_t> GetRecordBytes(const std::string& token_id);

  absl::StatusOr<LoadedChunk*> LoadChunk(Point chunk,
                                         const PendingEdit& pending);
  absl::StatusOr<v1::Chunk> GetUneditedChunk(Point chunk,
                                             const PendingEdit& pending);
  EncodedRow EncodeRow(LoadedChunk loaded) const;
  void AddRow(EncodedRow encoded);
  void FlushChunks();

  absl::Status MarkHeavy();
  // Records an error of `snapshot_` that may have made it unusable.
  absl::Status TrackStoreStatus(absl::Status status);

  store::Snapshot& snapshot_;
  WorldSizeLimit& limit_;
  const Mode mode_;
  WorldWrites writes_;
  std::map<store::ChunkPosition, LoadedChunk> loaded_chunks_;
  size_t loaded_cost_ = 0;  // At least the encoded size of `loaded_chunks_`.
  size_t flushed_cost_ = 0;
  std::map<std::string, uint64_t> stored_record_bytes_;  // By token id.
  bool is_heavy_ = false;                                // The current edit.
  absl::Status store_status_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_WORLD_EDITOR_H_
