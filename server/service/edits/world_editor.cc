#include "server/service/edits/world_editor.h"

#include <algorithm>
#include <chrono>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/service/auth/world_tokens.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/stored_chunk.h"

namespace terrane {
namespace {

// Small enough that a chunk is still in the CPU cache when it is compressed.
constexpr size_t kMaxLoadedCost = size_t{512} << 10;
// The numeric columns of an idempotency record, and the database's overhead.
constexpr uint64_t kRecordOverheadBytes = 64;

constexpr std::string kAllTokensKey(store::RecordOwner::kAllTokens);

// The admin can always clean up, even a generated object, whose removal stores
// its chunk for the first time.
bool IsExemptFromSizeLimit(const PendingEdit& pending) {
  return pending.reply.call()->is_admin() && pending.edit.tiles.empty() &&
         std::ranges::all_of(pending.edit.objects, &v1::ObjectEdit::remove);
}

}  // namespace

absl::Status WorldWrites::WriteTo(store::Transaction& transaction) {
  // If every edit was rejected or a retry, write nothing, which avoids a disk
  // sync.
  if (empty()) return absl::OkStatus();
  while (!chunks.empty()) {
    TERRANE_RETURN_IF_ERROR(
        transaction.PutChunk(row.id, chunks.extract(chunks.begin()).mapped()));
  }
  for (const auto& [key, record] : records) {
    TERRANE_RETURN_IF_ERROR(transaction.PutIdempotencyRecord(
        {row.id, key.first, key.second}, record, time));
  }
  for (const auto& [token_id, bytes] : added_record_bytes) {
    TERRANE_RETURN_IF_ERROR(
        transaction.AddRecordBytes({row.id, token_id}, bytes, time));
  }
  return transaction.PutWorld(row);
}

void WorldWrites::Publish() {
  std::ranges::sort(changes, {}, &ChunkChange::revision);
  world->saved()->PublishCommittedChanges(row.revision, std::move(changes));
}

WorldEditor::WorldEditor(store::Snapshot& snapshot, WorldPtr world,
                         store::WorldRow row, WorldSizeLimit& limit, Mode mode)
    : snapshot_(snapshot),
      limit_(limit),
      mode_(mode),
      writes_{.world = std::move(world),
              .row = std::move(row),
              .time = std::chrono::system_clock::now()} {
  writes_.base_revision = writes_.row.revision;
}

absl::StatusOr<bool> WorldEditor::Apply(PendingEdit& pending) {
  if (loaded_cost_ > kMaxLoadedCost) FlushChunks();
  is_heavy_ = false;
  pending.result = ReplayOrApply(pending);
  TERRANE_RETURN_IF_ERROR(store_status_);
  return !is_heavy_;
}

WorldWrites WorldEditor::Finish() && {
  FlushChunks();
  if (stored_record_bytes_.contains(kAllTokensKey)) {
    writes_.world->saved()->set_stored_bytes(
        writes_.row.stored_bytes + GetRecordBytes(kAllTokensKey).value_or(0));
  }
  return std::move(writes_);
}

absl::StatusOr<std::string> WorldEditor::ReplayOrApply(
    const PendingEdit& pending) {
  // The call may have been authorized before the revocation, or by a replica
  // that had not seen it.
  TERRANE_RETURN_IF_ERROR(
      CheckTokenNotRevoked(pending.principal(), *writes_.world));
  if (pending.request_id.empty()) return TryApply(pending);
  const std::string& token_id = pending.principal().token_id;
  const auto unwritten = writes_.records.find({token_id, pending.request_id});
  auto record =
      unwritten != writes_.records.end()
          ? store::LookupResult<store::IdempotencyRecord>(unwritten->second)
          : snapshot_.FindIdempotencyRecord(
                {writes_.row.id, token_id, pending.request_id}, writes_.time);
  TERRANE_RETURN_IF_ERROR(TrackStoreStatus(record.status()));
  if (!*record) return TryApply(pending);
  if ((*record)->request_hash == pending.request_hash)
    return std::move((*record)->reply);
  return absl::InvalidArgumentError(Format(
      "request_id \"{}\" has been used for another edit", pending.request_id));
}

absl::StatusOr<std::string> WorldEditor::TryApply(const PendingEdit& pending) {
  EditApplier applier(*writes_.world, pending.edit, writes_.row.revision + 1);
  size_t read_cost = 0;
  TERRANE_RETURN_IF_ERROR(applier.ResolveObjects(
      [&](Point chunk) -> absl::StatusOr<const MutableChunk*> {
        if (mode_ == Mode::kLightEdits && read_cost > kMaxLightCost)
          return MarkHeavy();
        TERRANE_ASSIGN_OR_RETURN(const LoadedChunk* const loaded,
                                 LoadChunk(chunk, pending));
        read_cost += loaded->chunk.GetCost();
        return &loaded->chunk;
      }));
  if (mode_ == Mode::kLightEdits)
    TERRANE_RETURN_IF_ERROR(LoadWithinLightCost(pending, applier));

  std::string reply = applier.response().SerializeAsString();
  const std::string& token_id = pending.principal().token_id;
  const uint64_t record_bytes =
      pending.request_id.empty() ? 0
                                 : token_id.size() + pending.request_id.size() +
                                       reply.size() + kRecordOverheadBytes;
  TERRANE_ASSIGN_OR_RETURN(const WorldSizeLimit::Usage usage,
                           GetUsage(pending, record_bytes));
  if (record_bytes > 0 && !IsExemptFromSizeLimit(pending))
    TERRANE_RETURN_IF_ERROR(limit_.CheckRecord(*writes_.world->saved(), usage));
  const bool is_far_from_limit = usage.chunks + usage.records + loaded_cost_ +
                                     applier.ComputeAddedCost() <=
                                 limit_.max_bytes();
  TERRANE_RETURN_IF_ERROR(mode_ == Mode::kLightEdits && is_far_from_limit
                              ? ApplyInPlace(applier)
                              : ApplyWithExactSize(pending, applier, usage));
  ++writes_.row.revision;
  if (record_bytes > 0) {
    writes_.records[{token_id, pending.request_id}] = {pending.request_hash,
                                                       reply};
    writes_.added_record_bytes[token_id] += record_bytes;
    writes_.added_record_bytes[kAllTokensKey] += record_bytes;
  }
  return reply;
}

absl::Status WorldEditor::ApplyInPlace(const EditApplier& applier) {
  const auto get_chunk = [&](size_t index) -> MutableChunk& {
    return loaded_chunks_.at(ToChunkPosition(applier.chunks()[index])).chunk;
  };
  for (size_t i = 0; i < applier.chunks().size(); ++i)
    TERRANE_RETURN_IF_ERROR(applier.CheckChunk(i, get_chunk(i)));
  for (size_t i = 0; i < applier.chunks().size(); ++i)
    applier.ApplyToChunk(i, get_chunk(i));
  loaded_cost_ += applier.ComputeAddedCost();
  return absl::OkStatus();
}

// Encodes the edit's chunks apart from those of earlier edits, so that they can
// be measured and discarded.
absl::Status WorldEditor::ApplyWithExactSize(const PendingEdit& pending,
                                             const EditApplier& applier,
                                             WorldSizeLimit::Usage usage) {
  FlushChunks();
  flushed_cost_ += applier.ComputeAddedCost();
  usage.chunks = writes_.row.stored_bytes;
  std::vector<EncodedRow> rows;
  for (size_t i = 0; i < applier.chunks().size(); ++i) {
    const Point position = applier.chunks()[i];
    TERRANE_RETURN_IF_ERROR(LoadChunk(position, pending).status());
    LoadedChunk loaded =
        std::move(loaded_chunks_.extract(ToChunkPosition(position)).mapped());
    TERRANE_RETURN_IF_ERROR(applier.CheckChunk(i, loaded.chunk));
    applier.ApplyToChunk(i, loaded.chunk);
    if (!loaded.chunk.is_modified()) continue;
    const EncodedRow& encoded = rows.emplace_back(EncodeRow(std::move(loaded)));
    usage.chunks +=
        encoded.row.content.size() - encoded.previous_bytes.value_or(0);
  }
  if (usage.chunks > writes_.row.stored_bytes &&
      !IsExemptFromSizeLimit(pending)) {
    TERRANE_RETURN_IF_ERROR(limit_.CheckGrowth(*writes_.world->saved(), usage));
  }
  for (EncodedRow& encoded : rows) AddRow(std::move(encoded));
  return absl::OkStatus();
}

absl::Status WorldEditor::LoadWithinLightCost(const PendingEdit& pending,
                                              const EditApplier& applier) {
  if (applier.ComputeAddedCost() > kMaxLightCost) return MarkHeavy();
  size_t read_cost = 0;
  for (const Point chunk : applier.chunks()) {
    TERRANE_ASSIGN_OR_RETURN(const LoadedChunk* const loaded,
                             LoadChunk(chunk, pending));
    read_cost += loaded->chunk.GetCost();
    if (read_cost > kMaxLightCost) return MarkHeavy();
  }
  return absl::OkStatus();
}

absl::StatusOr<WorldSizeLimit::Usage> WorldEditor::GetUsage(
    const PendingEdit& pending, uint64_t new_record_bytes) {
  WorldSizeLimit::Usage usage = {.chunks = writes_.row.stored_bytes};
  TERRANE_ASSIGN_OR_RETURN(usage.records, GetRecordBytes(kAllTokensKey));
  if (new_record_bytes == 0) return usage;
  TERRANE_ASSIGN_OR_RETURN(usage.token_records,
                           GetRecordBytes(pending.principal().token_id));
  usage.records += new_record_bytes;
  usage.token_records += new_record_bytes;
  return usage;
}

absl::StatusOr<uint64_t> WorldEditor::GetRecordBytes(
    const std::string& token_id) {
  auto stored = stored_record_bytes_.find(token_id);
  if (stored == stored_record_bytes_.end()) {
    const absl::StatusOr<uint64_t> bytes =
        snapshot_.GetRecordBytes({writes_.row.id, token_id}, writes_.time);
    TERRANE_RETURN_IF_ERROR(TrackStoreStatus(bytes.status()));
    stored = stored_record_bytes_.emplace(token_id, *bytes).first;
  }
  const auto added = writes_.added_record_bytes.find(token_id);
  return stored->second +
         (added == writes_.added_record_bytes.end() ? 0 : added->second);
}

absl::StatusOr<WorldEditor::LoadedChunk*> WorldEditor::LoadChunk(
    Point chunk, const PendingEdit& pending) {
  const store::ChunkPosition position = ToChunkPosition(chunk);
  if (const auto found = loaded_chunks_.find(position);
      found != loaded_chunks_.end())
    return &found->second;
  if (mode_ == Mode::kHeavyEdits) FlushChunks();
  const auto unwritten = writes_.chunks.find(position);
  const auto lookup =
      unwritten != writes_.chunks.end()
          ? store::LookupResult<store::ChunkRow>(unwritten->second)
          : snapshot_.ReadChunk(writes_.row.id, position);
  TERRANE_RETURN_IF_ERROR(TrackStoreStatus(lookup.status()));
  const std::optional<store::ChunkRow>& stored = *lookup;
  const ResolvedWorld& world = *writes_.world;
  TERRANE_ASSIGN_OR_RETURN(
      v1::Chunk base,
      stored ? DecodeStoredChunk(world.generator(), stored->content)
             : GetUneditedChunk(chunk, pending));
  // MutableChunk computes its tile offsets from the position.
  if (Point{base.x(), base.y()} != chunk)
    return store::MakeCorruptChunkError(position);
  LoadedChunk loaded = {.chunk = {world.description(), std::move(base)}};
  if (stored) loaded.stored_bytes = stored->content.size();
  loaded_cost_ += loaded.chunk.GetCost();
  return &loaded_chunks_.emplace(position, std::move(loaded)).first->second;
}

absl::StatusOr<v1::Chunk> WorldEditor::GetUneditedChunk(
    Point chunk, const PendingEdit& pending) {
  const ResolvedWorld& world = *writes_.world;
  // The index may be ahead of a heavy edit's snapshot.
  const uint64_t indexed_revision = world.saved()->GetChunkRevision(chunk);
  if (indexed_revision != 0 && indexed_revision <= writes_.base_revision)
    return store::MakeCorruptChunkError(ToChunkPosition(chunk));
  if (pending.world->generator().digest() == world.generator().digest()) {
    for (const auto& [position, generated] : pending.generated_chunks) {
      if (position == chunk)
        return DecodeChunk(world.description(), *generated);
    }
  }
  // The recipe has changed, or an object has moved, while the edit was queued.
  if (mode_ == Mode::kLightEdits) return MarkHeavy();
  TERRANE_ASSIGN_OR_RETURN(
      const ChunkPtr generated,
      GenerateChunk(world.generator(), chunk, v1::ENCODING_NONE));
  return DecodeChunk(world.description(), *generated);
}

WorldEditor::EncodedRow WorldEditor::EncodeRow(LoadedChunk loaded) const {
  auto [chunk, change] = std::move(loaded.chunk).Finish();
  store::ChunkRow row = {
      ToChunkPosition(change.chunk), change.revision,
      EncodeStoredChunk(writes_.world->description(), *chunk)};
  return {std::move(row), std::move(change), loaded.stored_bytes};
}

void WorldEditor::AddRow(EncodedRow encoded) {
  if (encoded.previous_bytes) {
    writes_.row.stored_bytes +=
        encoded.row.content.size() - *encoded.previous_bytes;
  } else {
    AddChunkToTotals(encoded.row, writes_.row);
  }
  writes_.changes.push_back(std::move(encoded.change));
  const store::ChunkPosition position = encoded.row.position;
  writes_.chunks[position] = std::move(encoded.row);
}

void WorldEditor::FlushChunks() {
  for (auto& [position, loaded] : loaded_chunks_) {
    if (loaded.chunk.is_modified()) AddRow(EncodeRow(std::move(loaded)));
  }
  loaded_chunks_.clear();
  flushed_cost_ += std::exchange(loaded_cost_, 0);
}

absl::Status WorldEditor::MarkHeavy() {
  is_heavy_ = true;
  return absl::InternalError("the edit is too heavy for a group commit");
}

absl::Status WorldEditor::TrackStoreStatus(absl::Status status) {
  if (!absl::IsDataLoss(status)) store_status_.Update(status);
  return status;
}

}  // namespace terrane
