#include "server/store/sql_transaction.h"

#include <chrono>
#include <utility>

#include "common/status_macros.h"
#include "server/store/checksum.h"

namespace terrane::store {
namespace {

// A chunk may have hundreds of KiB, which a deletion has to read.
constexpr int64_t kGarbageChunksPerBatch = 32;
constexpr int64_t kGarbageRecordsPerBatch = 1024;
// libpq buffers an entire result in memory, so ListChunks() pages.
constexpr int64_t kPositionsPerQuery = 65536;

ChunkPosition ToChunkPosition(const SqlRow& row) {
  return {row.GetInt32(0), row.GetInt32(1)};
}

}  // namespace

LookupResult<WorldRow> SqlTransaction::FindWorld(std::string_view name) {
  return QueryWorld("SELECT * FROM worlds WHERE name = $1", {SqlText{name}});
}

absl::StatusOr<std::vector<WorldRow>> SqlTransaction::ListWorlds(
    std::string_view after, int limit) {
  // PostgreSQL rejects NUL in text. No name contains one, so truncating `after`
  // preserves the ordering.
  after = after.substr(0, after.find('\0'));
  std::vector<WorldRow> worlds;
  TERRANE_RETURN_IF_ERROR(
      Query("SELECT * FROM worlds WHERE name > $1 ORDER BY name LIMIT $2",
            {SqlText{after}, int64_t{limit}},
            [&](const SqlRow& row) { worlds.push_back(ToWorldRow(row)); }));
  return worlds;
}

absl::StatusOr<std::string> SqlTransaction::ReadDefinition(WorldId world) {
  absl::StatusOr<std::string> definition =
      absl::DataLossError("the world's stored definition is corrupt");
  TERRANE_RETURN_IF_ERROR(
      Query("SELECT checksum, content FROM definitions WHERE world = $1",
            {world}, [&](const SqlRow& row) {
              if (row.GetUint64(0) == ComputeChecksum(row.GetBytes(1), world))
                definition = std::string(row.GetBytes(1));
            }));
  return definition;
}

LookupResult<ChunkRow> SqlTransaction::ReadChunk(WorldId world,
                                                 ChunkPosition position) {
  LookupResult<ChunkRow> chunk = std::nullopt;
  TERRANE_RETURN_IF_ERROR(
      Query("SELECT x, y, revision, checksum, content FROM chunks "
            "WHERE world = $1 AND x = $2 AND y = $3",
            {world, int64_t{position.x}, int64_t{position.y}},
            [&](const SqlRow& row) { chunk = ToChunkRow(world, row); }));
  return chunk;
}

LookupResult<ChunkRow> SqlTransaction::ReadNextChunk(
    WorldId world, std::optional<ChunkPosition> after) {
  TERRANE_ASSIGN_OR_RETURN(auto chunks, ReadChunksAfter(world, after, 1));
  if (chunks.empty()) return std::nullopt;
  return std::move(chunks.front());
}

absl::Status SqlTransaction::ListChunks(
    WorldId world, absl::FunctionRef<void(ChunkPosition)> visit) {
  int64_t x = INT64_MIN;
  int64_t y = 0;
  for (int64_t rows = kPositionsPerQuery; rows == kPositionsPerQuery;) {
    rows = 0;
    TERRANE_RETURN_IF_ERROR(
        Query("SELECT x, y FROM chunks "
              "WHERE world = $1 AND (x, y) > ($2, $3) ORDER BY x, y LIMIT $4",
              {world, x, y, kPositionsPerQuery}, [&](const SqlRow& row) {
                const ChunkPosition position = ToChunkPosition(row);
                x = position.x;
                y = position.y;
                ++rows;
                visit(position);
              }));
  }
  return absl::OkStatus();
}

absl::Status SqlTransaction::ListChanges(
    WorldId world, uint64_t revision,
    absl::FunctionRef<void(ChunkPosition, uint64_t)> visit) {
  // "revision > 0" is the predicate of PostgreSQL's partial index `changes`.
  return Query(
      "SELECT x, y, revision FROM chunks "
      "WHERE world = $1 AND revision > $2 AND revision > 0 ORDER BY revision",
      {world, revision}, [&](const SqlRow& row) {
        visit(ToChunkPosition(row), row.GetUint64(2));
      });
}

absl::Status SqlTransaction::PutWorld(const WorldRow& world) {
  TERRANE_ASSIGN_OR_RETURN(const std::optional<WorldRow> existing,
                           FindWorld(world.name));
  if (existing && existing->id != world.id)
    return MakeDuplicateNameError(world.name);
  const absl::Status status =
      Run("INSERT INTO worlds VALUES ($1, nullif($2, ''), $3, $4, $5, $6) "
          "ON CONFLICT (id) DO UPDATE SET name = excluded.name, edition = $3, "
          "revision = $4, stored_bytes = $5, positions_sum = $6",
          {world.id, SqlText{world.name}, world.definition_version,
           world.revision, world.stored_bytes, world.positions_sum});
  // Another replica may have created the name since the check above.
  return absl::IsAlreadyExists(status) ? MakeDuplicateNameError(world.name)
                                       : status;
}

absl::Status SqlTransaction::PutDefinition(WorldId world,
                                           std::string_view definition) {
  return Run(
      "INSERT INTO definitions VALUES ($1, $2, $3) "
      "ON CONFLICT (world) DO UPDATE SET checksum = $2, content = $3",
      {world, ComputeChecksum(definition, world), definition});
}

absl::Status SqlTransaction::DropWorld(WorldId world) {
  for (const char* sql :
       {"DELETE FROM worlds WHERE id = $1",
        "DELETE FROM definitions WHERE world = $1",
        "INSERT INTO dropped VALUES ($1) ON CONFLICT DO NOTHING"}) {
    TERRANE_RETURN_IF_ERROR(Run(sql, {world}));
  }
  return absl::OkStatus();
}

LookupResult<IdempotencyRecord> SqlTransaction::FindIdempotencyRecord(
    const RequestKey& key, Time now) {
  std::optional<IdempotencyRecord> record;
  // Include tomorrow, in case the clock was set back across midnight.
  for (int64_t day = ToEpochDay(now) - 1; day <= ToEpochDay(now) + 1; ++day) {
    TERRANE_RETURN_IF_ERROR(Query(
        "SELECT request_hash, reply FROM receipts "
        "WHERE day = $1 AND world = $2 AND token_id = $3 AND request_id = $4",
        {day, key.world, key.token_id, key.request_id},
        [&](const SqlRow& row) { record = ToIdempotencyRecord(row); }));
  }
  return record;
}

absl::StatusOr<uint64_t> SqlTransaction::GetRecordBytes(
    const RecordOwner& owner, Time now) {
  uint64_t bytes = 0;
  TERRANE_RETURN_IF_ERROR(
      Query("SELECT bytes FROM receipt_totals WHERE day IN ($1 - 1, $1) "
            "AND world = $2 AND token_id = $3",
            {ToEpochDay(now), owner.world, owner.token_id},
            [&](const SqlRow& row) { bytes += row.GetUint64(0); }));
  return bytes;
}

absl::StatusOr<bool> SqlTransaction::DeleteGarbageRows(
    const GarbageStatements& statements, Time now, GarbageCursor& cursor) {
  const int64_t today = ToEpochDay(now);
  if (!cursor.records_done) {
    for (const char* sql :
         {statements.expired_records, statements.expired_totals}) {
      TERRANE_ASSIGN_OR_RETURN(
          const int64_t count,
          CountRows(sql, {today - 1, kGarbageRecordsPerBatch}));
      if (count == kGarbageRecordsPerBatch) return true;
    }
    cursor.records_done = true;
  }
  cursor.world.reset();
  std::vector<WorldId> dropped;
  TERRANE_RETURN_IF_ERROR(
      Query("SELECT world FROM dropped LIMIT $1",
            {std::ssize(cursor.skipped_worlds) + 2}, [&](const SqlRow& row) {
              if (!cursor.skipped_worlds.contains(row.GetUint64(0)))
                dropped.push_back(row.GetUint64(0));
            }));
  if (dropped.empty()) return false;
  const WorldId world = dropped.front();
  cursor.world = world;
  TERRANE_ASSIGN_OR_RETURN(
      const int64_t chunk_count,
      CountRows(statements.world_chunks, {world, kGarbageChunksPerBatch}));
  if (chunk_count == kGarbageChunksPerBatch) return true;
  TERRANE_ASSIGN_OR_RETURN(const int64_t record_count,
                           CountRows(statements.world_records,
                                     {world, kGarbageRecordsPerBatch, today}));
  if (record_count == kGarbageRecordsPerBatch) return true;
  TERRANE_RETURN_IF_ERROR(Run("DELETE FROM dropped WHERE world = $1", {world}));
  return dropped.size() > 1;
}

absl::StatusOr<int64_t> SqlTransaction::CountRows(const char* sql,
                                                  SqlValues values) {
  int64_t count = 0;
  TERRANE_RETURN_IF_ERROR(Query(sql, values, [&](const SqlRow&) { ++count; }));
  return count;
}

absl::Status SqlTransaction::Commit() { return Run("COMMIT"); }

absl::Status SqlTransaction::Run(const char* sql, SqlValues values) {
  return Query(sql, values, [](const SqlRow&) {});
}

LookupResult<WorldRow> SqlTransaction::QueryWorld(const char* sql,
                                                  SqlValues values) {
  std::optional<WorldRow> world;
  TERRANE_RETURN_IF_ERROR(
      Query(sql, values, [&](const SqlRow& row) { world = ToWorldRow(row); }));
  return world;
}

absl::StatusOr<std::deque<absl::StatusOr<ChunkRow>>>
SqlTransaction::ReadChunksAfter(WorldId world,
                                std::optional<ChunkPosition> after,
                                int64_t limit) {
  std::deque<absl::StatusOr<ChunkRow>> chunks;
  TERRANE_RETURN_IF_ERROR(Query(
      "SELECT x, y, revision, checksum, content FROM chunks "
      "WHERE world = $1 AND (x, y) > ($2, $3) ORDER BY x, y LIMIT $4",
      {world, after ? after->x : INT64_MIN, int64_t{after ? after->y : 0},
       limit},
      [&](const SqlRow& row) { chunks.push_back(ToChunkRow(world, row)); }));
  return chunks;
}

WorldRow SqlTransaction::ToWorldRow(const SqlRow& row) {
  return {.id = row.GetUint64(0),
          .name = std::string(row.GetBytes(1)),
          .definition_version = row.GetUint64(2),
          .revision = row.GetUint64(3),
          .stored_bytes = row.GetUint64(4),
          .positions_sum = row.GetUint64(5)};
}

absl::StatusOr<ChunkRow> SqlTransaction::ToChunkRow(WorldId world,
                                                    const SqlRow& row) {
  ChunkRow chunk = {ToChunkPosition(row), row.GetUint64(2),
                    std::string(row.GetBytes(4))};
  if (row.GetUint64(3) == ComputeChunkChecksum(world, chunk)) return chunk;
  return MakeCorruptChunkError(chunk.position);
}

IdempotencyRecord SqlTransaction::ToIdempotencyRecord(const SqlRow& row) {
  return {row.GetUint64(0), std::string(row.GetBytes(1))};
}

int64_t SqlTransaction::ToEpochDay(Time time) {
  return std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
}

}  // namespace terrane::store
