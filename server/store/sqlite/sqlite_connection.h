#ifndef TERRANE_SERVER_STORE_SQLITE_SQLITE_CONNECTION_H_
#define TERRANE_SERVER_STORE_SQLITE_SQLITE_CONNECTION_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/store/sql.h"

struct sqlite3;
struct sqlite3_stmt;

namespace terrane::store {

// One connection to SQLite, with its prepared statements. Not thread-safe.
class SqliteConnection {
 public:
  enum class Access : uint8_t {
    kRead,
    kWrite,
    // Closing neither checkpoints nor deletes the write-ahead log.
    kWriteWithoutCleanup,
  };
  // What a checkpoint does with the disk space of the write-ahead log.
  enum class LogSpace : uint8_t { kKeep, kFree };

  static absl::StatusOr<std::unique_ptr<SqliteConnection>> Open(
      const std::filesystem::path& file, Access access);
  SqliteConnection(const SqliteConnection&) = delete;
  ~SqliteConnection();

  // `sql` must be one statement and a string literal: its address is the key of
  // the prepared statement.
  absl::Status Query(const char* sql, SqlValues values, RowVisitor visit);
  absl::Status Run(const char* sql, SqlValues values = {});
  // Runs a query whose result is a single integer.
  absl::StatusOr<uint64_t> QueryInteger(const char* sql, SqlValues values = {});
  // Runs any number of statements.
  absl::Status RunScript(const char* sql);

  // Rolls back the transaction, unless an error has already done so.
  void RollBack();
  // Copies as much of the write-ahead log to the database as it can without
  // waiting for readers.
  void Checkpoint(LogSpace log_space);

  // The number of rows that this connection has written.
  int64_t GetChangeCount() const;
  // Whether a statement has failed for lack of space since the last call.
  bool ConsumeDiskFullFlag() { return std::exchange(disk_full_, false); }

 private:
  SqliteConnection() = default;
  absl::Status ToStatus(int result);

  sqlite3* database_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
  bool disk_full_ = false;
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQLITE_SQLITE_CONNECTION_H_
