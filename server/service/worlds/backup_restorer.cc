#include "server/service/worlds/backup_restorer.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "common/tile_encoding.h"
#include "server/base/work_monitor.h"
#include "server/generator/graph/tile_layout.h"
#include "server/service/random_bits.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/stored_chunk.h"
#include "server/service/worlds/world_transactions.h"

namespace terrane {
namespace {

constexpr int kRecordsPerStep = 64;
// Larger than any generated or edited chunk, and below clients' message size
// limits.
constexpr size_t kMaxRestoredChunkBytes = size_t{2} << 20;
// A valid backup may exceed the size limit by this much: version 0.1.0 checked
// the limit before an edit, not after it.
constexpr uint64_t kMaxOvershootBytes = uint64_t{32} << 20;
// Leaves headroom for later revisions in a signed 64-bit database column.
constexpr uint64_t kMaxRevision = uint64_t{1} << 62;

absl::Status InvalidBackupError(const std::string& reason) {
  return absl::InvalidArgumentError(
      Format("the backup cannot be used: {}", reason));
}

bool HasOnlyKnownTiles(const WorldDescription& description,
                       const v1::Chunk& chunk) {
  const char* cursor = chunk.tiles().data();
  for (const Layer& layer : description.layers) {
    int previous_id = -1;  // Skips the search within a run of equal ids.
    for (size_t cell = 0; cell < GetTilesPerChunk(description); ++cell) {
      const uint16_t id = ReadTile(cursor, layer.bytes_per_tile);
      cursor += layer.bytes_per_tile;
      if (id != std::exchange(previous_id, id) &&
          !std::ranges::binary_search(layer.tiles, id, {}, &TileKind::id))
        return false;
    }
  }
  return true;
}

bool HasValidObjects(const WorldDescription& description,
                     const v1::Chunk& chunk) {
  const auto& kinds = description.object_kinds;
  const v1::Object* previous = nullptr;
  for (const v1::Object& object : chunk.objects()) {
    if (!std::ranges::contains(kinds, object.kind(), &ObjectKind::name) ||
        !ToRect(object).Overlaps(
            description.GetChunkRect(chunk.x(), chunk.y())) ||
        (previous != nullptr && previous->id() >= object.id()))
      return false;
    previous = &object;
  }
  return true;
}

}  // namespace

BackupRestorer::BackupRestorer(SavedWorldRegistry& worlds, std::string name,
                               uint64_t max_stored_bytes)
    : worlds_(worlds),
      name_(std::move(name)),
      max_stored_bytes_(max_stored_bytes),
      staging_row_{.id = GenerateRandomBits()} {}

absl::StatusOr<bool> BackupRestorer::ValidateRecords() {
  for (int i = 0; i < kRecordsPerStep; ++i) {
    if (!WorkMonitor::PassCheckpoint()) return InterruptedError();
    std::optional<stored::BackupRecord>& record = unvalidated_record_;
    if (!record) {
      TERRANE_ASSIGN_OR_RETURN(record, reader_.ReadNextRecord());
    }
    if (!record) return true;
    if (record->has_header())
      TERRANE_RETURN_IF_ERROR(ValidateHeader(record->header()));
    if (record->has_chunk())
      TERRANE_RETURN_IF_ERROR(ValidateChunk(record->chunk()));
    record.reset();
  }
  return false;
}

absl::Status BackupRestorer::StoreChunks() {
  if (abandoned_) return absl::CancelledError("the restore was abandoned");
  TERRANE_ASSIGN_OR_RETURN(const auto transaction, worlds_.BeginTransaction());
  // Fail early: Finish() would detect the conflict only after the whole file.
  TERRANE_ASSIGN_OR_RETURN(const auto existing, transaction->FindWorld(name_));
  if (existing) return store::MakeDuplicateNameError(name_);
  TERRANE_RETURN_IF_ERROR(transaction->PutWorld(staging_row_));
  for (const store::ChunkRow& chunk : std::exchange(validated_chunks_, {}))
    TERRANE_RETURN_IF_ERROR(transaction->PutChunk(staging_row_.id, chunk));
  return transaction->Commit();
}

absl::StatusOr<v1::SavedWorld> BackupRestorer::Finish() {
  TERRANE_RETURN_IF_ERROR(reader_.CheckComplete());
  store::WorldRow named_row = staging_row_;
  named_row.name = name_;
  return AddWorld(worlds_, named_row, *unedited_world_->definition());
}

absl::Status BackupRestorer::Abandon() {
  abandoned_ = true;
  return worlds_.CommitEvenIfDiskIsFull([&](store::Transaction& transaction) {
    TERRANE_ASSIGN_OR_RETURN(const std::optional<store::WorldRow> row,
                             transaction.LockWorld(staging_row_.id));
    return row && row->name.empty() ? transaction.DropWorld(staging_row_.id)
                                    : absl::OkStatus();
  });
}

absl::Status BackupRestorer::ValidateHeader(
    const stored::BackupRecord::Header& header) {
  stored::Definition definition;
  if (!definition.ParseFromString(header.definition()) ||
      header.revision() > kMaxRevision)
    return InvalidBackupError("its header is malformed");
  staging_row_.revision = header.revision();
  TERRANE_ASSIGN_OR_RETURN(unedited_world_,
                           worlds_.BuildUneditedWorld(std::move(definition)));
  return absl::OkStatus();
}

absl::Status BackupRestorer::ValidateChunk(const std::string& stored_form) {
  TERRANE_RETURN_IF_ERROR(CheckStoredBytes(
      staging_row_.stored_bytes -
          std::min(staging_row_.stored_bytes, kMaxOvershootBytes),
      max_stored_bytes_));
  const WorldDescription& description = unedited_world_->description();
  absl::StatusOr<v1::Chunk> chunk =
      DecodeStoredChunk(unedited_world_->generator(), stored_form);
  if (absl::IsCancelled(chunk.status())) return chunk.status();
  if (!chunk.ok() || stored_form.size() > kMaxRestoredChunkBytes)
    return InvalidBackupError(
        "a chunk does not decompress to the layout of its recipe");
  store::ChunkRow row = {{chunk->x(), chunk->y()}, chunk->revision()};
  if (last_position_ >= row.position || row.revision == 0 ||
      row.revision > staging_row_.revision ||
      !unedited_world_->chunk_bounds().Contains(
          Point{chunk->x(), chunk->y()}) ||
      !HasOnlyKnownTiles(description, *chunk) ||
      !HasValidObjects(description, *chunk)) {
    return InvalidBackupError(
        Format("chunk {},{} has an invalid position, revision, tile or object",
               chunk->x(), chunk->y()));
  }
  last_position_ = row.position;
  row.content = EncodeStoredChunk(
      description,
      *EncodeChunk(description, *std::move(chunk), v1::ENCODING_ZSTD));
  AddChunkToTotals(row, staging_row_);
  validated_chunks_.push_back(std::move(row));
  return absl::OkStatus();
}

}  // namespace terrane
