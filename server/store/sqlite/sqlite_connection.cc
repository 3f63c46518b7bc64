#include "server/store/sqlite/sqlite_connection.h"

#include <sqlite3.h>

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/store.h"

namespace terrane::store {
namespace {

// Other programs, such as the sqlite3 shell, may hold a lock briefly.
constexpr int kBusyTimeoutMs = 5000;

struct Binder {
  sqlite3_stmt* statement;
  int index;

  // SQLite binds a null pointer as NULL rather than as an empty value.
  static const char* GetNonNullData(std::string_view bytes) {
    return bytes.empty() ? "" : bytes.data();
  }

  int operator()(int64_t number) const {
    return sqlite3_bind_int64(statement, index, number);
  }
  int operator()(uint64_t number) const {
    return (*this)(static_cast<int64_t>(number));
  }
  int operator()(std::string_view blob) const {
    return sqlite3_bind_blob64(statement, index, GetNonNullData(blob),
                               blob.size(), SQLITE_STATIC);
  }
  int operator()(SqlText value) const {
    return sqlite3_bind_text64(statement, index, GetNonNullData(value.text),
                               value.text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
};

absl::StatusCode ToStatusCode(int result) {
  switch (result) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::StatusCode::kDataLoss;
    case SQLITE_BUSY:
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_PROTOCOL:
      return absl::StatusCode::kUnavailable;
    default:
      return absl::StatusCode::kInternal;
  }
}

class SqliteRow final : public SqlRow {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t GetInt64(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }
  std::string_view GetBytes(int column) const override {
    return {static_cast<const char*>(sqlite3_column_blob(statement_, column)),
            static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SqliteConnection>> SqliteConnection::Open(
    const std::filesystem::path& file, Access access) {
  const int mode = access == Access::kRead
                       ? SQLITE_OPEN_READONLY
                       : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  std::unique_ptr<SqliteConnection> connection(new SqliteConnection());
  TERRANE_RETURN_IF_ERROR(connection->ToStatus(
      sqlite3_open_v2(file.c_str(), &connection->database_,
                      mode | SQLITE_OPEN_NOMUTEX, nullptr)));
  sqlite3_busy_timeout(connection->database_, kBusyTimeoutMs);
  sqlite3_db_config(connection->database_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
                    access == Access::kWriteWithoutCleanup ? 1 : 0, nullptr);
  return connection;
}

SqliteConnection::~SqliteConnection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(database_);
}

absl::Status SqliteConnection::Query(const char* sql, SqlValues values,
                                     RowVisitor visit) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    TERRANE_RETURN_IF_ERROR(ToStatus(sqlite3_prepare_v3(
        database_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr)));
  }
  int index = 0;
  for (const SqlValue& value : values) {
    TERRANE_RETURN_IF_ERROR(
        ToStatus(std::visit(Binder{statement, ++index}, value)));
  }
  while (sqlite3_step(statement) == SQLITE_ROW) visit(SqliteRow(statement));
  // sqlite3_reset returns the error of the last sqlite3_step, if any.
  return ToStatus(sqlite3_reset(statement));
}

absl::Status SqliteConnection::Run(const char* sql, SqlValues values) {
  return Query(sql, values, [](const SqlRow&) {});
}

absl::StatusOr<uint64_t> SqliteConnection::QueryInteger(const char* sql,
                                                        SqlValues values) {
  uint64_t number = 0;
  TERRANE_RETURN_IF_ERROR(Query(
      sql, values, [&](const SqlRow& row) { number = row.GetUint64(0); }));
  return number;
}

absl::Status SqliteConnection::RunScript(const char* sql) {
  return ToStatus(sqlite3_exec(database_, sql, nullptr, nullptr, nullptr));
}

void SqliteConnection::RollBack() {
  if (sqlite3_get_autocommit(database_) == 0) Run("ROLLBACK").IgnoreError();
}

void SqliteConnection::Checkpoint(LogSpace log_space) {
  sqlite3_busy_timeout(database_, 0);
  // After an error the log is intact, and a later checkpoint continues.
  sqlite3_wal_checkpoint_v2(database_, nullptr,
                            log_space == LogSpace::kFree
                                ? SQLITE_CHECKPOINT_TRUNCATE
                                : SQLITE_CHECKPOINT_PASSIVE,
                            nullptr, nullptr);
  sqlite3_busy_timeout(database_, kBusyTimeoutMs);
}

int64_t SqliteConnection::GetChangeCount() const {
  return sqlite3_total_changes64(database_);
}

absl::Status SqliteConnection::ToStatus(int result) {
  if (result == SQLITE_OK) return absl::OkStatus();
  if (result == SQLITE_FULL) {
    disk_full_ = true;
    return MakeDiskFullError();
  }
  return {ToStatusCode(result),
          absl::StrCat("the store failed: ", sqlite3_errmsg(database_))};
}

}  // namespace terrane::store
