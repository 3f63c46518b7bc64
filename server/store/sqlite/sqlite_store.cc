#include "server/store/sqlite/sqlite_store.h"

#include <condition_variable>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/mutex.h"
#include "server/store/checksum.h"
#include "server/store/sql_transaction.h"
#include "server/store/sqlite/data_directory.h"
#include "server/store/sqlite/sqlite_connection.h"
#include "server/store/sqlite/sqlite_writer.h"

namespace terrane::store {
namespace {

// Owns a reference to a connection with an open transaction. The destructor
// rolls back uncommitted changes.
class SqliteTransaction final : public SqlTransaction {
 public:
  // `writer` is null for a snapshot, and otherwise owns `connection`.
  SqliteTransaction(std::shared_ptr<SqliteConnection> connection,
                    SqliteWriter* writer)
      : connection_(std::move(connection)), writer_(writer) {}
  ~SqliteTransaction() override { connection_->RollBack(); }

  // A write transaction already locks the entire database.
  LookupResult<WorldRow> LockWorld(WorldId world) override {
    return QueryWorld("SELECT * FROM worlds WHERE id = ?", {world});
  }

  absl::Status PutChunk(WorldId world, const ChunkRow& chunk) override {
    writer_->CountChunkWrite(chunk.content.size());
    return Run(
        "INSERT INTO chunks VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT "
        "DO UPDATE SET revision = ?4, checksum = ?5, content = ?6",
        {world, int64_t{chunk.position.x}, int64_t{chunk.position.y},
         chunk.revision, ComputeChunkChecksum(world, chunk), chunk.content});
  }

  absl::Status PutIdempotencyRecord(const RequestKey& key,
                                    const IdempotencyRecord& record,
                                    Time now) override {
    return Run("INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?)",
               {ToEpochDay(now), key.world, key.token_id, key.request_id,
                record.request_hash, record.reply});
  }

  absl::Status AddRecordBytes(const RecordOwner& owner, uint64_t bytes,
                              Time now) override {
    return Run(
        "INSERT INTO receipt_totals VALUES (?1, ?2, ?3, ?4) ON CONFLICT "
        "DO UPDATE SET bytes = bytes + ?4",
        {ToEpochDay(now), owner.world, owner.token_id, bytes});
  }

  absl::StatusOr<bool> CollectGarbage(Time now,
                                      GarbageCursor& cursor) override {
    return DeleteGarbageRows(
        {.expired_records =
             "DELETE FROM receipts WHERE (day, world, token_id, request_id) IN "
             "(SELECT day, world, token_id, request_id FROM receipts "
             "WHERE day < ? LIMIT ?) RETURNING 1",
         .expired_totals =
             "DELETE FROM receipt_totals WHERE (day, world, token_id) IN ("
             "SELECT day, world, token_id FROM receipt_totals "
             "WHERE day < ? LIMIT ?) RETURNING 1",
         .world_chunks =
             "DELETE FROM chunks WHERE rowid IN ("
             "SELECT rowid FROM chunks WHERE world = ? LIMIT ?) RETURNING 1",
         .world_records =
             "DELETE FROM receipts WHERE (day, world, token_id, request_id) IN "
             "(SELECT day, world, token_id, request_id FROM receipts "
             "WHERE world = ?1 AND day IN (?3 - 1, ?3) LIMIT ?2) RETURNING 1"},
        now, cursor);
  }

  absl::Status Commit() override { return writer_->Commit(); }

 private:
  absl::Status Query(const char* sql, SqlValues values,
                     RowVisitor visit) override {
    return connection_->Query(sql, values, visit);
  }

  std::shared_ptr<SqliteConnection> connection_;
  SqliteWriter* writer_;
};

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(DataDirectory directory)
      : file_(directory.GetDatabasePath()), writer_(std::move(directory)) {}

  const std::filesystem::path& file() const { return file_; }

  absl::Status Open(int reader_count) {
    TERRANE_RETURN_IF_ERROR(writer_.Open());
    // The server must start on a full disk; the next start retries this.
    DropStagingWorlds().IgnoreError();
    // Hold all snapshots at once, so that each opens its own connection. A
    // connection opens the write-ahead log only on its first read.
    std::vector<std::unique_ptr<Snapshot>> snapshots(reader_count);
    for (auto& snapshot : snapshots) {
      TERRANE_ASSIGN_OR_RETURN(snapshot, BeginSnapshot());
      TERRANE_RETURN_IF_ERROR(snapshot->FindWorld("").status());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Snapshot>> BeginSnapshot() override {
    TERRANE_ASSIGN_OR_RETURN(std::unique_ptr<SqliteConnection> reader,
                             AcquireReader());
    TERRANE_RETURN_IF_ERROR(reader->Run("BEGIN"));
    const auto release = [this](SqliteConnection* connection) {
      const MutexLock lock(mutex_);
      idle_readers_.emplace_back(connection);
    };
    return std::make_unique<SqliteTransaction>(
        std::shared_ptr<SqliteConnection>(reader.release(), release), nullptr);
  }

  absl::StatusOr<std::unique_ptr<Transaction>> BeginTransaction() override {
    return BeginWrite(SqliteWriter::Reserve::kKeep);
  }

  absl::StatusOr<std::unique_ptr<Transaction>> BeginReservedTransaction()
      override {
    return BeginWrite(SqliteWriter::Reserve::kUse);
  }

 private:
  absl::StatusOr<std::unique_ptr<Transaction>> BeginWrite(
      SqliteWriter::Reserve reserve) {
    std::shared_ptr<SqliteConnection> connection = AcquireWriter();
    TERRANE_RETURN_IF_ERROR(writer_.Begin(reserve));
    return std::make_unique<SqliteTransaction>(std::move(connection), &writer_);
  }

  // Callers get exclusive use of `writer_` in order of arrival.
  std::shared_ptr<SqliteConnection> AcquireWriter() {
    MutexLock lock(mutex_);
    const uint64_t ticket = next_ticket_++;
    while (ticket != current_ticket_) lock.Wait(writer_released_);
    return {&writer_.connection(), [this](SqliteConnection*) {
              const MutexLock release_lock(mutex_);
              ++current_ticket_;
              writer_released_.notify_all();
            }};
  }

  // The directory lock guarantees that no restore is in progress at startup.
  absl::Status DropStagingWorlds() {
    TERRANE_ASSIGN_OR_RETURN(const auto transaction, BeginTransaction());
    std::vector<WorldId> staging_worlds;
    TERRANE_RETURN_IF_ERROR(writer_.connection().Query(
        "SELECT id FROM worlds WHERE name IS NULL", {}, [&](const SqlRow& row) {
          staging_worlds.push_back(row.GetUint64(0));
        }));
    for (const WorldId world : staging_worlds)
      TERRANE_RETURN_IF_ERROR(transaction->DropWorld(world));
    return transaction->Commit();
  }

  absl::StatusOr<std::unique_ptr<SqliteConnection>> AcquireReader() {
    const MutexLock lock(mutex_);
    if (idle_readers_.empty())
      return SqliteConnection::Open(file_, SqliteConnection::Access::kRead);
    std::unique_ptr<SqliteConnection> reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return reader;
  }

  const std::filesystem::path file_;
  // SQLite 3.40 can lose commits if two connections write or checkpoint
  // concurrently, so all others are read-only. Declared before them so that it
  // closes last, which checkpoints and removes the write-ahead log.
  SqliteWriter writer_;
  Mutex mutex_;
  std::condition_variable writer_released_;
  uint64_t next_ticket_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t current_ticket_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<std::unique_ptr<SqliteConnection>> idle_readers_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(
    const std::filesystem::path& directory, int reader_count) {
  TERRANE_ASSIGN_OR_RETURN(DataDirectory files, DataDirectory::Open(directory));
  auto store = std::make_unique<SqliteStore>(std::move(files));
  if (const absl::Status status = store->Open(reader_count); !status.ok()) {
    return absl::Status(
        status.code(),
        Format("cannot open {}: {}", store->file().string(), status.message()));
  }
  return store;
}

}  // namespace terrane::store
