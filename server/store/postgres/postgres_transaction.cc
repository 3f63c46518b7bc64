#include "server/store/postgres/postgres_transaction.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "server/store/checksum.h"
#include "server/store/sql_transaction.h"

namespace terrane::store {
namespace {

constexpr size_t kMaxUnsentBytes = size_t{1} << 20;
constexpr size_t kMaxNotificationBytes = 7999;
constexpr int64_t kChunksReadAhead = 32;
// No restore takes this long, so an older staging world is abandoned.
constexpr std::chrono::days kStagingWorldLifetime(7);

// A batch of edits takes two round trips: LockAndPrefetch() locks and reads,
// and Commit() sends the writes. Writes are buffered until the commit, or until
// a query must observe them.
class PostgresTransaction final : public SqlTransaction {
 public:
  PostgresTransaction(std::shared_ptr<PostgresConnection> connection,
                      const char* begin, std::string sender_id)
      : connection_(std::move(connection)), sender_id_(std::move(sender_id)) {
    connection_->Send(begin);
  }
  ~PostgresTransaction() override { connection_->RollBack(); }

  uint64_t server_epoch() const override { return connection_->server_start(); }

  LookupResult<WorldRow> FindWorld(std::string_view name) override {
    if (const auto found = locked_names_.find(name);
        found != locked_names_.end()) {
      return locked_[found->second];
    }
    return SqlTransaction::FindWorld(name);
  }

  absl::StatusOr<std::vector<WorldRow>> FindWorlds(
      std::span<const std::string> names) override {
    std::vector<WorldRow> worlds;
    if (names.empty()) return worlds;
    PostgresColumns requested;
    for (const std::string& name : names) requested.AddRow({SqlText{name}});
    connection_->Send(
        "SELECT * FROM worlds WHERE name = ANY ($1)", requested.TakeArrays(),
        [&](const SqlRow& row) { worlds.push_back(ToWorldRow(row)); });
    TERRANE_RETURN_IF_ERROR(connection_->Execute());
    return worlds;
  }

  LookupResult<ChunkRow> ReadChunk(WorldId world,
                                   ChunkPosition position) override {
    const ChunkKey key = {world, position};
    if (const auto found = unsent_chunks_.find(key);
        found != unsent_chunks_.end()) {
      return found->second;
    }
    if (auto fetched = fetched_chunks_.extract(key))
      return std::move(fetched.mapped());
    return SqlTransaction::ReadChunk(world, position);
  }

  LookupResult<ChunkRow> ReadNextChunk(
      WorldId world, std::optional<ChunkPosition> after) override {
    if (read_ahead_.empty() || !after ||
        read_ahead_after_ != ChunkKey(world, *after)) {
      TERRANE_ASSIGN_OR_RETURN(read_ahead_,
                               ReadChunksAfter(world, after, kChunksReadAhead));
      if (read_ahead_.empty()) return std::nullopt;
    }
    if (!read_ahead_.front().ok()) return read_ahead_.front().status();
    ChunkRow chunk = *std::move(read_ahead_.front());
    read_ahead_.pop_front();
    read_ahead_after_ = {world, chunk.position};
    return chunk;
  }

  LookupResult<WorldRow> LockWorld(WorldId world) override {
    if (!locked_.contains(world)) {
      SendWrites();
      locked_[world] = std::nullopt;
      connection_->Send("SELECT * FROM worlds WHERE id = $1 FOR UPDATE",
                        {ToPostgres(world)},
                        [this](const SqlRow& row) { CacheLockedWorld(row); });
      TERRANE_RETURN_IF_ERROR(connection_->Execute());
    }
    return locked_[world];
  }

  // The advisory lock, whose key is the world's id, tells SendLocks() of other
  // transactions not to wait for the row.
  LookupResult<WorldRow> LockWorldForLong(WorldId world) override {
    connection_->Send("SELECT pg_advisory_xact_lock($1)", {ToPostgres(world)});
    return LockWorld(world);
  }

  bool IsLockedForLong(WorldId world) const override {
    return skipped_worlds_.contains(world);
  }

  // Under READ COMMITTED each statement takes a new snapshot, so the reads
  // observe everything that the previous lock holders wrote.
  absl::Status LockAndPrefetch(const AccessSet& access_set, Time now) override {
    SendWrites();
    SendLocks(access_set.worlds);
    SendChunkReads(access_set.chunks);
    SendIdempotencyRecordReads(access_set.requests, now);
    SendRecordTotalReads(access_set.record_owners, now);
    return connection_->Execute();
  }

  absl::Status PutWorld(const WorldRow& world) override {
    if (!world.name.empty()) changed_names_.insert(world.name);
    const auto locked = locked_names_.find(world.name);
    if (locked == locked_names_.end() || locked->second != world.id) {
      InvalidateCachedWorld(world.id);
      return SqlTransaction::PutWorld(world);
    }
    locked_[world.id] = world;
    connection_->Send(
        "UPDATE worlds SET edition = $2, revision = $3, stored_bytes = $4, "
        "positions_sum = $5 WHERE id = $1",
        ToPostgres({world.id, world.definition_version, world.revision,
                    world.stored_bytes, world.positions_sum}));
    return absl::OkStatus();
  }

  absl::Status PutChunk(WorldId world, const ChunkRow& chunk) override {
    const ChunkKey key = {world, chunk.position};
    fetched_chunks_.erase(key);
    read_ahead_.clear();
    unsent_chunks_[key] = chunk;
    unsent_bytes_ += chunk.content.size();
    if (unsent_bytes_ < kMaxUnsentBytes) return absl::OkStatus();
    SendWrites();
    return connection_->Execute();
  }

  absl::Status DropWorld(WorldId world) override {
    TERRANE_ASSIGN_OR_RETURN(const std::optional<WorldRow> row,
                             LockWorld(world));
    if (row && !row->name.empty()) changed_names_.insert(row->name);
    InvalidateCachedWorld(world);
    return SqlTransaction::DropWorld(world);
  }

  LookupResult<IdempotencyRecord> FindIdempotencyRecord(const RequestKey& key,
                                                        Time now) override {
    const auto found = idempotency_records_.find(ToOwnedKey(key));
    if (found != idempotency_records_.end()) return found->second;
    return SqlTransaction::FindIdempotencyRecord(key, now);
  }

  absl::Status PutIdempotencyRecord(const RequestKey& key,
                                    const IdempotencyRecord& record,
                                    Time now) override {
    idempotency_records_[ToOwnedKey(key)] = record;
    unsent_records_.AddRow({ToEpochDay(now), key.world, key.token_id,
                            key.request_id, record.request_hash, record.reply});
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> GetRecordBytes(const RecordOwner& owner,
                                          Time now) override {
    const auto found =
        fetched_totals_.find(TotalKey(owner.world, owner.token_id));
    if (found != fetched_totals_.end()) return found->second;
    return SqlTransaction::GetRecordBytes(owner, now);
  }

  absl::Status AddRecordBytes(const RecordOwner& owner, uint64_t bytes,
                              Time now) override {
    const TotalKey key(owner.world, owner.token_id);
    fetched_totals_.erase(key);
    unsent_totals_[{ToEpochDay(now), key}] += bytes;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> CollectGarbage(Time now,
                                      GarbageCursor& cursor) override {
    // Serializes replicas, which could otherwise deadlock on the same rows.
    connection_->Send("SELECT pg_advisory_xact_lock(1414681166, 1)");
    const int64_t cutoff_seconds =
        std::chrono::system_clock::to_time_t(now - kStagingWorldLifetime);
    TERRANE_ASSIGN_OR_RETURN(
        const std::optional<WorldRow> abandoned,
        QueryWorld("SELECT * FROM worlds WHERE name IS NULL "
                   "AND created < to_timestamp($1) LIMIT 1 FOR UPDATE",
                   {cutoff_seconds}));
    if (abandoned) TERRANE_RETURN_IF_ERROR(DropWorld(abandoned->id));
    // With IN instead of ANY (ARRAY()), the planner could join the whole table.
    return DeleteGarbageRows(
        {.expired_records =
             "DELETE FROM receipts WHERE ctid = ANY (ARRAY("
             "SELECT ctid FROM receipts WHERE day < $1 LIMIT $2)) RETURNING 1",
         .expired_totals =
             "DELETE FROM receipt_totals WHERE ctid = ANY (ARRAY(SELECT ctid "
             "FROM receipt_totals WHERE day < $1 LIMIT $2)) RETURNING 1",
         .world_chunks =
             "DELETE FROM chunks WHERE ctid = ANY (ARRAY("
             "SELECT ctid FROM chunks WHERE world = $1 LIMIT $2)) RETURNING 1",
         .world_records =
             "DELETE FROM receipts WHERE ctid = ANY (ARRAY(SELECT ctid "
             "FROM receipts WHERE day IN ($3 - 1, $3) AND world = $1 "
             "LIMIT $2)) RETURNING 1"},
        now, cursor);
  }

  absl::Status Commit() override {
    if (!changed_names_.empty()) {
      std::string payload =
          absl::StrCat(sender_id_, " ", absl::StrJoin(changed_names_, " "));
      if (payload.size() > kMaxNotificationBytes) payload = sender_id_;
      connection_->Send("SELECT pg_notify('terrane', $1)",
                        {ToPostgres(SqlText{payload})});
    }
    return SqlTransaction::Commit();
  }

 private:
  using ChunkKey = std::pair<WorldId, ChunkPosition>;
  using TotalKey = std::pair<WorldId, std::string>;
  using OwnedRequestKey = std::tuple<WorldId, std::string, std::string>;

  static OwnedRequestKey ToOwnedKey(const RequestKey& key) {
    return {key.world, std::string(key.token_id), std::string(key.request_id)};
  }

  absl::Status Query(const char* sql, SqlValues values,
                     RowVisitor visit) override {
    SendWrites();
    connection_->Send(sql, ToPostgres(values), visit);
    return connection_->Execute();
  }

  void InvalidateCachedWorld(WorldId world) {
    const auto locked = locked_.extract(world);
    if (locked && locked.mapped()) locked_names_.erase(locked.mapped()->name);
  }

  void CacheLockedWorld(const SqlRow& row) {
    const WorldRow world = ToWorldRow(row);
    locked_[world.id] = world;
    if (!world.name.empty()) locked_names_[world.name] = world.id;
  }

  // Locks `worlds` in the given order, except those that are locked for long.
  void SendLocks(const std::vector<WorldId>& worlds) {
    PostgresColumns requested;
    for (const WorldId world : worlds) {
      requested.AddRow({world});
      locked_[world] = std::nullopt;
    }
    if (requested.empty()) return;
    connection_->Send(
        "SELECT requested.id, name, edition, revision, stored_bytes, "
        "positions_sum, available::integer, (locked.id IS NOT NULL)::integer "
        "FROM (SELECT id, pg_try_advisory_xact_lock_shared(id) AS available "
        "FROM unnest($1) AS ids (id) OFFSET 0) AS requested LEFT JOIN LATERAL ("
        "SELECT * FROM worlds WHERE id = requested.id AND available "
        "FOR UPDATE) AS locked ON true",
        requested.TakeArrays(), [this](const SqlRow& row) {
          if (row.GetInt32(6) == 0) {
            skipped_worlds_.insert(row.GetUint64(0));
            locked_.erase(row.GetUint64(0));
          }
          if (row.GetInt32(7) != 0) CacheLockedWorld(row);
        });
  }

  // Skips large chunks, which ReadChunk() fetches later, to bound the memory of
  // a batch.
  void SendChunkReads(const std::vector<ChunkKey>& chunks) {
    PostgresColumns requested;
    for (const auto& [world, position] : chunks) {
      if (fetched_chunks_.try_emplace({world, position}, std::nullopt).second)
        requested.AddRow({world, int64_t{position.x}, int64_t{position.y}});
    }
    if (requested.empty()) return;
    connection_->Send(
        "SELECT chunks.x, chunks.y, revision, checksum, "
        "CASE WHEN length(content) <= 8192 THEN content END, chunks.world "
        "FROM unnest($1, $2, $3) AS requested (world, x, y), LATERAL ("
        "SELECT * FROM chunks WHERE world = requested.world AND x = "
        "requested.x "
        "AND y = requested.y LIMIT 1) AS chunks",
        requested.TakeArrays(), [this](const SqlRow& row) {
          const ChunkKey key = {row.GetUint64(5),
                                {row.GetInt32(0), row.GetInt32(1)}};
          if (row.GetBytes(4).empty()) {
            fetched_chunks_.erase(key);
          } else {
            fetched_chunks_[key] = ToChunkRow(key.first, row);
          }
        });
  }

  void SendIdempotencyRecordReads(const std::vector<RequestKey>& requests,
                                  Time now) {
    PostgresColumns requested;
    for (const RequestKey& key : requests) {
      if (idempotency_records_.try_emplace(ToOwnedKey(key)).second)
        requested.AddRow({key.world, key.token_id, key.request_id});
    }
    if (requested.empty()) return;
    PostgresValues values = requested.TakeArrays();
    values.push_back(ToPostgres(ToEpochDay(now)));
    connection_->Send(
        "SELECT request_hash, reply, requested.* "
        "FROM unnest($1, $2, $3) AS requested (world, token, request), LATERAL "
        "("
        "SELECT * FROM receipts WHERE day IN ($4 - 1, $4, $4 + 1) "
        "AND world = requested.world AND token_id = requested.token "
        "AND request_id = requested.request LIMIT 1) AS receipts",
        values, [this](const SqlRow& row) {
          idempotency_records_[ToOwnedKey(
              {row.GetUint64(2), row.GetBytes(3), row.GetBytes(4)})] =
              ToIdempotencyRecord(row);
        });
  }

  void SendRecordTotalReads(const std::vector<RecordOwner>& owners, Time now) {
    PostgresColumns requested;
    for (const RecordOwner& owner : owners) {
      if (fetched_totals_.try_emplace(TotalKey(owner.world, owner.token_id))
              .second)
        requested.AddRow({owner.world, owner.token_id});
    }
    if (requested.empty()) return;
    PostgresValues values = requested.TakeArrays();
    values.push_back(ToPostgres(ToEpochDay(now)));
    connection_->Send(
        "SELECT requested.*, bytes "
        "FROM unnest($1, $2) AS requested (world, token), LATERAL ("
        "SELECT bytes FROM receipt_totals WHERE day IN ($3 - 1, $3) "
        "AND world = requested.world AND token_id = requested.token "
        "LIMIT 2) AS totals",
        values, [this](const SqlRow& row) {
          fetched_totals_[TotalKey(row.GetUint64(0), row.GetBytes(1))] +=
              row.GetUint64(2);
        });
  }

  void SendWrites() {
    PostgresColumns chunks;
    for (const auto& [key, chunk] : std::exchange(unsent_chunks_, {})) {
      chunks.AddRow({key.first, int64_t{chunk.position.x},
                     int64_t{chunk.position.y}, chunk.revision,
                     ComputeChunkChecksum(key.first, chunk), chunk.content});
    }
    unsent_bytes_ = 0;
    if (!chunks.empty()) {
      connection_->Send(
          "INSERT INTO chunks SELECT * FROM unnest($1, $2, $3, $4, $5, $6) "
          "ON CONFLICT (world, x, y) DO UPDATE SET "
          "revision = excluded.revision, checksum = excluded.checksum, "
          "content = excluded.content",
          chunks.TakeArrays());
    }
    if (!unsent_records_.empty()) {
      connection_->Send(
          "INSERT INTO receipts SELECT * FROM unnest($1, $2, $3, $4, $5, $6)",
          unsent_records_.TakeArrays());
    }
    PostgresColumns totals;
    for (const auto& [key, bytes] : std::exchange(unsent_totals_, {}))
      totals.AddRow({key.first, key.second.first, key.second.second, bytes});
    if (!totals.empty()) {
      connection_->Send(
          "INSERT INTO receipt_totals SELECT * FROM unnest($1, $2, $3, $4) "
          "ON CONFLICT (day, world, token_id) DO UPDATE SET "
          "bytes = receipt_totals.bytes + excluded.bytes",
          totals.TakeArrays());
    }
  }

  std::shared_ptr<PostgresConnection> connection_;
  const std::string sender_id_;

  // Results cached for this transaction. nullopt means known to be absent.
  absl::flat_hash_map<WorldId, std::optional<WorldRow>> locked_;
  std::map<std::string, WorldId, std::less<>> locked_names_;
  std::set<WorldId> skipped_worlds_;
  absl::flat_hash_map<ChunkKey, LookupResult<ChunkRow>> fetched_chunks_;
  absl::flat_hash_map<OwnedRequestKey, std::optional<IdempotencyRecord>>
      idempotency_records_;
  absl::flat_hash_map<TotalKey, uint64_t> fetched_totals_;
  std::deque<absl::StatusOr<ChunkRow>> read_ahead_;
  ChunkKey read_ahead_after_;

  std::map<ChunkKey, ChunkRow> unsent_chunks_;  // In primary key order.
  size_t unsent_bytes_ = 0;
  PostgresColumns unsent_records_;
  std::map<std::pair<int64_t, TotalKey>, uint64_t> unsent_totals_;  // By day.
  std::set<std::string> changed_names_;
};

}  // namespace

std::unique_ptr<Snapshot> BeginPostgresSnapshot(
    std::shared_ptr<PostgresConnection> connection) {
  return std::make_unique<PostgresTransaction>(
      std::move(connection), "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
      "");
}

std::unique_ptr<Transaction> BeginPostgresTransaction(
    std::shared_ptr<PostgresConnection> connection, std::string sender_id) {
  return std::make_unique<PostgresTransaction>(std::move(connection), "BEGIN",
                                               std::move(sender_id));
}

}  // namespace terrane::store
