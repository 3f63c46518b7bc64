#include "server/service/worlds/saved_world.h"

#include <optional>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/store/checksum.h"

namespace terrane {
namespace {

uint64_t AllocateCacheKey() {
  static std::atomic<uint64_t> key_counter = 0;
  return ++key_counter;
}

}  // namespace

std::string FormatWorldId(store::WorldId id) { return Format("{:016x}", id); }

absl::Status UnknownWorldError(std::string_view name) {
  return absl::NotFoundError(
      Format("there is no saved world named \"{}\"", name));
}

absl::Status WorldDeletedError() {
  return absl::NotFoundError("the world has been deleted");
}

absl::Status StaleWorldError(std::string_view name) {
  return absl::UnavailableError(Format(
      "world \"{}\" may be stale: it is not synchronized with the database",
      name));
}

absl::StatusOr<std::shared_ptr<SavedWorld>> SavedWorld::Open(
    store::Store& store, store::Snapshot& snapshot,
    const store::WorldRow& row) {
  auto world =
      std::make_shared<SavedWorld>(store, snapshot.server_epoch(), row);
  uint64_t positions_sum = 0;
  TERRANE_RETURN_IF_ERROR(
      snapshot.ListChunks(row.id, [&](store::ChunkPosition chunk) {
        world->index_.SetRevision(chunk, row.revision);
        positions_sum += store::ComputePositionChecksum(chunk);
      }));
  if (positions_sum != row.positions_sum)
    return store::MakeMissingChunksError(row.name);
  return world;
}

SavedWorld::SavedWorld(store::Store& store, uint64_t server_epoch,
                       const store::WorldRow& row)
    : store_(store),
      server_epoch_(server_epoch),
      cache_key_(AllocateCacheKey()),
      id_(row.id),
      id_text_(FormatWorldId(row.id)),
      name_(row.name),
      stored_bytes_(row.stored_bytes),
      revision_(row.revision),
      index_(row.revision) {}

bool SavedWorld::TryAcquireLogPermit() {
  const auto now = std::chrono::steady_clock::now();
  auto next = next_log_time_.load();
  return now >= next && next_log_time_.compare_exchange_strong(
                            next, now + std::chrono::minutes(1));
}

absl::StatusOr<std::string> SavedWorld::ReadChunk(Point chunk) const {
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot, store_.BeginSnapshot());
  if (snapshot->server_epoch() != server_epoch_) return StaleWorldError(name_);
  TERRANE_ASSIGN_OR_RETURN(std::optional<store::ChunkRow> stored,
                           snapshot->ReadChunk(id_, ToChunkPosition(chunk)));
  if (stored) return std::move(stored->content);
  TERRANE_ASSIGN_OR_RETURN(const std::optional<store::WorldRow> row,
                           snapshot->FindWorld(name_));
  if (!row || row->id != id_) return UnknownWorldError(name_);
  return store::MakeCorruptChunkError(ToChunkPosition(chunk));
}

void SavedWorld::PublishCommittedChanges(uint64_t revision,
                                         std::vector<ChunkChange> changes) {
  revision_ = revision;
  for (const ChunkChange& change : changes)
    index_.SetRevision(ToChunkPosition(change.chunk), change.revision);
  subscribers_.Publish(std::move(changes));
}

absl::Status SavedWorld::PublishMissedChanges(store::Snapshot& snapshot,
                                              const store::WorldRow& row) {
  if (row.revision <= revision_) return absl::OkStatus();
  std::vector<ChunkChange> changes;
  TERRANE_RETURN_IF_ERROR(snapshot.ListChanges(
      id_, revision_, [&](store::ChunkPosition chunk, uint64_t revision) {
        changes.push_back({.chunk = {chunk.x, chunk.y}, .revision = revision});
      }));
  PublishCommittedChanges(row.revision, std::move(changes));
  return absl::OkStatus();
}

}  // namespace terrane
