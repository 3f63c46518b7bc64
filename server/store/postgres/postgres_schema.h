#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_SCHEMA_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_SCHEMA_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/postgres/postgres_connection.h"

// Log the errors of these functions; do not send them to clients.
namespace terrane::store {

enum class ConnectionRole : uint8_t { kReader, kWriter, kListener };

// Opens a connection with the session settings of `role`. Only kWriter requires
// a server that accepts writes. For kListener it also rejects a transaction
// pooler, creates missing tables, checks the schema version and runs LISTEN. An
// error is FAILED_PRECONDITION if retrying cannot fix it.
absl::StatusOr<std::unique_ptr<PostgresConnection>> ConnectToPostgres(
    const std::string& url, ConnectionRole role);

absl::StatusOr<bool> IsReadOnly(PostgresConnection& connection);

// Returns FAILED_PRECONDITION if the schema is from a later release.
absl::Status CheckSchemaVersion(PostgresConnection& connection);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_SCHEMA_H_
