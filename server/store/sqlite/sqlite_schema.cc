#include "server/store/sqlite/sqlite_schema.h"

#include <cstdint>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/store/store.h"

namespace terrane::store {
namespace {

constexpr uint64_t kApplicationId = 0x5452524e;  // "TRRN"
constexpr uint64_t kSqliteSchemaVersion = 1;

// `chunks` has no index on revision: it would double the pages that an edit
// writes, and with one server per file ListChanges() runs only after a failed
// commit. `receipts` holds the idempotency records, and its key starts with
// `day` so that expiry needs no index either. `edition` is
// WorldRow::definition_version.
constexpr const char* kSqliteTables = R"sql(
  CREATE TABLE worlds (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE,
    edition INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    stored_bytes INTEGER NOT NULL,
    positions_sum INTEGER NOT NULL);
  CREATE TABLE definitions (
    world INTEGER PRIMARY KEY,
    checksum INTEGER NOT NULL,
    content BLOB NOT NULL);
  CREATE TABLE chunks (
    world INTEGER NOT NULL,
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (world, x, y));
  CREATE TABLE receipts (
    day INTEGER NOT NULL,
    world INTEGER NOT NULL,
    token_id BLOB NOT NULL,
    request_id BLOB NOT NULL,
    request_hash INTEGER NOT NULL,
    reply BLOB NOT NULL,
    PRIMARY KEY (day, world, token_id, request_id)) WITHOUT ROWID;
  CREATE TABLE dropped (world INTEGER PRIMARY KEY);
)sql";

// Version 0.1.0 ignores these tables, so they need no new schema version.
constexpr const char* kSqliteAddedTables = R"sql(
  BEGIN;
  CREATE TABLE IF NOT EXISTS commits (count INTEGER NOT NULL);
  INSERT INTO commits SELECT 1 WHERE NOT EXISTS (SELECT * FROM commits);
  CREATE TABLE IF NOT EXISTS receipt_totals (
    day INTEGER NOT NULL,
    world INTEGER NOT NULL,
    token_id BLOB NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (day, world, token_id)) WITHOUT ROWID;
  COMMIT;
)sql";

// With a long write-ahead log, a checkpoint writes a hot page once rather than
// once per commit.
constexpr const char* kPragmas = R"sql(
  PRAGMA synchronous = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA wal_autocheckpoint = 16384;
  PRAGMA journal_size_limit = 134217728;
  PRAGMA cache_size = -16384;
  PRAGMA secure_delete = FAST;
  PRAGMA temp_store = MEMORY;
)sql";

}  // namespace

absl::Status PrepareForWriting(SqliteConnection& connection) {
  TERRANE_ASSIGN_OR_RETURN(const uint64_t table_count, CountTables(connection));
  TERRANE_ASSIGN_OR_RETURN(const uint64_t application,
                           connection.QueryInteger("PRAGMA application_id"));
  TERRANE_ASSIGN_OR_RETURN(const uint64_t version,
                           connection.QueryInteger("PRAGMA user_version"));
  if (table_count > 0 && application != kApplicationId) {
    return absl::FailedPreconditionError("it is another program's database");
  }
  TERRANE_RETURN_IF_ERROR(
      CheckSchemaVersionSupported(version, kSqliteSchemaVersion));
  TERRANE_RETURN_IF_ERROR(connection.RunScript(kPragmas));
  if (table_count > 0) return absl::OkStatus();
  return connection.RunScript(Format("BEGIN; {} PRAGMA application_id = {};"
                                     "PRAGMA user_version = {}; COMMIT",
                                     kSqliteTables, kApplicationId,
                                     kSqliteSchemaVersion)
                                  .c_str());
}

absl::Status AddMissingTables(SqliteConnection& connection) {
  absl::Status status = connection.RunScript(kSqliteAddedTables);
  connection.RollBack();
  return status;
}

absl::StatusOr<uint64_t> CountTables(SqliteConnection& connection) {
  return connection.QueryInteger("SELECT count(*) FROM sqlite_schema");
}

absl::StatusOr<uint64_t> ReadCommitCount(SqliteConnection& connection) {
  TERRANE_ASSIGN_OR_RETURN(
      const uint64_t table_count,
      connection.QueryInteger(
          "SELECT count(*) FROM sqlite_schema WHERE name = 'commits'"));
  if (table_count == 0) return 0;
  return connection.QueryInteger("SELECT count FROM commits");
}

}  // namespace terrane::store
