#ifndef TERRANE_SERVER_STORE_SQLITE_SQLITE_SCHEMA_H_
#define TERRANE_SERVER_STORE_SQLITE_SQLITE_SCHEMA_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/store/sqlite/sqlite_connection.h"

namespace terrane::store {

// Configures the writer connection, and creates the tables in an empty
// database. Fails without changing a database of another application or of a
// later release.
absl::Status PrepareForWriting(SqliteConnection& connection);

// Adds the tables that version 0.1.0 did not have.
absl::Status AddMissingTables(SqliteConnection& connection);

absl::StatusOr<uint64_t> CountTables(SqliteConnection& connection);
// Returns 0 before AddMissingTables(), and at least 1 after it.
absl::StatusOr<uint64_t> ReadCommitCount(SqliteConnection& connection);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQLITE_SQLITE_SCHEMA_H_
