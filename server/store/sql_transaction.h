#ifndef TERRANE_SERVER_STORE_SQL_TRANSACTION_H_
#define TERRANE_SERVER_STORE_SQL_TRANSACTION_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/sql.h"
#include "server/store/store.h"

namespace terrane::store {

// The queries common to SQLite and PostgreSQL. A subclass implements statement
// execution, world locking, the writes of an edit, and batched deletion.
class SqlTransaction : public Transaction {
 public:
  LookupResult<WorldRow> FindWorld(std::string_view name) override;
  absl::StatusOr<std::vector<WorldRow>> ListWorlds(std::string_view after,
                                                   int limit) override;
  absl::StatusOr<std::string> ReadDefinition(WorldId world) override;
  LookupResult<ChunkRow> ReadChunk(WorldId world,
                                   ChunkPosition position) override;
  LookupResult<ChunkRow> ReadNextChunk(
      WorldId world, std::optional<ChunkPosition> after) override;
  absl::Status ListChunks(
      WorldId world, absl::FunctionRef<void(ChunkPosition)> visit) override;
  absl::Status ListChanges(
      WorldId world, uint64_t revision,
      absl::FunctionRef<void(ChunkPosition, uint64_t)> visit) override;

  absl::Status PutWorld(const WorldRow& world) override;
  absl::Status PutDefinition(WorldId world,
                             std::string_view definition) override;
  absl::Status DropWorld(WorldId world) override;
  LookupResult<IdempotencyRecord> FindIdempotencyRecord(const RequestKey& key,
                                                        Time now) override;
  absl::StatusOr<uint64_t> GetRecordBytes(const RecordOwner& owner,
                                          Time now) override;
  absl::Status Commit() override;

 protected:
  // `sql` must be one statement and a string literal: its address is the key of
  // the prepared statement.
  virtual absl::Status Query(const char* sql, SqlValues values,
                             RowVisitor visit) = 0;
  absl::Status Run(const char* sql, SqlValues values = {});
  LookupResult<WorldRow> QueryWorld(const char* sql, SqlValues values);
  absl::StatusOr<int64_t> CountRows(const char* sql, SqlValues values);

  // Each statement must delete up to $2 rows, and return one row for each.
  struct GarbageStatements {
    // Of the days before $1.
    const char* expired_records;
    const char* expired_totals;
    // Of the world $1.
    const char* world_chunks;
    const char* world_records;  // Of the day $3 and the day before.
  };
  // Implements CollectGarbage().
  absl::StatusOr<bool> DeleteGarbageRows(const GarbageStatements& statements,
                                         Time now, GarbageCursor& cursor);
  // Returns up to `limit` chunks that follow `after`, in order of position.
  absl::StatusOr<std::deque<absl::StatusOr<ChunkRow>>> ReadChunksAfter(
      WorldId world, std::optional<ChunkPosition> after, int64_t limit);

  // `row` must start with the columns of `worlds`.
  static WorldRow ToWorldRow(const SqlRow& row);
  // `row` must start with x, y, revision, checksum and content.
  static absl::StatusOr<ChunkRow> ToChunkRow(WorldId world, const SqlRow& row);
  // `row` must start with request_hash and reply.
  static IdempotencyRecord ToIdempotencyRecord(const SqlRow& row);
  static int64_t ToEpochDay(Time time);
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQL_TRANSACTION_H_
