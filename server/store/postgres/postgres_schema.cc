#include "server/store/postgres/postgres_schema.h"

#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "common/status_macros.h"
#include "server/store/postgres/postgres_url.h"
#include "server/store/store.h"

namespace terrane::store {
namespace {

constexpr uint64_t kPostgresSchemaVersion = 1;

// Chunk content is already compressed, and is stored inline if it fits in a
// page. The `changes` index is partial so that the planner uses it for no other
// query. `edition` is WorldRow::definition_version, and `receipts` holds the
// idempotency records.
constexpr const char* kPostgresTables[] = {
    "CREATE TABLE schema_version (version bigint NOT NULL)",
    R"sql(CREATE TABLE worlds (
      id bigint PRIMARY KEY,
      name text COLLATE "C" UNIQUE,
      edition bigint NOT NULL,
      revision bigint NOT NULL,
      stored_bytes bigint NOT NULL,
      positions_sum bigint NOT NULL,
      created timestamptz NOT NULL DEFAULT now()) WITH (fillfactor = 50))sql",
    R"sql(CREATE TABLE definitions (
      world bigint PRIMARY KEY,
      checksum bigint NOT NULL,
      content bytea NOT NULL))sql",
    R"sql(CREATE TABLE chunks (
      world bigint,
      x integer,
      y integer,
      revision bigint NOT NULL,
      checksum bigint NOT NULL,
      content bytea NOT NULL,
      PRIMARY KEY (world, x, y)) WITH (toast_tuple_target = 8160))sql",
    "ALTER TABLE chunks ALTER content SET STORAGE EXTERNAL",
    "CREATE INDEX changes ON chunks (world, revision) WHERE revision > 0",
    R"sql(CREATE TABLE receipts (
      day bigint,
      world bigint,
      token_id bytea,
      request_id bytea,
      request_hash bigint NOT NULL,
      reply bytea NOT NULL,
      PRIMARY KEY (day, world, token_id, request_id)))sql",
    "CREATE TABLE dropped (world bigint PRIMARY KEY)",
};

// Version 0.1.0 lacks this table and ignores it, so it needs no new schema
// version, and replicas can be upgraded one at a time.
constexpr const char* kPostgresRecordTotalsTable = R"sql(
  CREATE TABLE receipt_totals (
    day bigint,
    world bigint,
    token_id bytea,
    bytes bigint NOT NULL,
    PRIMARY KEY (day, world, token_id)) WITH (fillfactor = 50))sql";

// Every query is an index lookup. Its plan is made once, possibly while the
// table is empty, so all other plan types are disabled. TCP keepalives end the
// sessions of a replica whose host has failed.
constexpr const char* kSessionSettings = R"sql(
  SELECT set_config(name, value, false) FROM (VALUES
    ('search_path', 'terrane'),
    ('synchronous_commit', CASE current_setting('synchronous_commit')
                           WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END),
    ('default_transaction_isolation', 'read committed'),
    ('lock_timeout', '4s'),
    ('statement_timeout', '30s'),
    ('idle_in_transaction_session_timeout', $1),
    ('tcp_keepalives_idle', '10'),
    ('tcp_keepalives_interval', '5'),
    ('tcp_keepalives_count', '3'),
    ('tcp_user_timeout', '25000'),
    ('plan_cache_mode', 'force_generic_plan'),
    ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'),
    ('enable_hashjoin', 'off'),
    ('enable_mergejoin', 'off'),
    ('enable_sort', 'off'),
    ('jit', 'off')) AS settings (name, value))sql";

// PostgreSQL has no timeout for a client that stalls in the middle of a round
// trip. A writer that times out on that client's locks reconnects, and then
// runs this statement.
constexpr const char* kTerminateStalledWriters = R"sql(
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = current_user
    AND application_name = 'terrane writer' AND xact_start IS NOT NULL
    AND wait_event IN ('ClientRead', 'ClientWrite')
    AND query_start < now() - interval '3s')sql";

// Unlike PostgresConnection::Execute(), returns the detailed cause of an error.
absl::Status ExecuteWithCause(PostgresConnection& connection) {
  absl::Status status = connection.Execute();
  if (status.ok()) return status;
  return absl::IsFailedPrecondition(status)
             ? absl::FailedPreconditionError(connection.cause())
             : absl::UnavailableError(connection.cause());
}

absl::StatusOr<int64_t> QueryInteger(PostgresConnection& connection,
                                     const char* sql) {
  int64_t value = 0;
  connection.SendUnprepared(
      sql, [&](const SqlRow& row) { value = row.GetInt64(0); });
  TERRANE_RETURN_IF_ERROR(ExecuteWithCause(connection));
  return value;
}

absl::Status CreateTablesIfMissing(PostgresConnection& connection) {
  bool has_schema = false;
  std::set<std::string> tables;
  connection.Send("BEGIN");
  // Serializes replicas that start concurrently. The key is ASCII "TRRN".
  connection.Send("SELECT pg_advisory_xact_lock(1414681166, 0)");
  connection.Send("SELECT FROM pg_namespace WHERE nspname = 'terrane'", {},
                  [&](const SqlRow&) { has_schema = true; });
  connection.Send(
      "SELECT tablename FROM pg_tables WHERE schemaname = 'terrane'", {},
      [&](const SqlRow& row) { tables.emplace(row.GetBytes(0)); });
  TERRANE_RETURN_IF_ERROR(ExecuteWithCause(connection));
  // IF NOT EXISTS requires the CREATE privilege even if the schema exists.
  if (!has_schema) connection.Send("CREATE SCHEMA terrane");
  if (!tables.contains("schema_version")) {
    for (const char* sql : kPostgresTables) connection.Send(sql);
    connection.Send("INSERT INTO schema_version VALUES ($1)",
                    {ToPostgres(kPostgresSchemaVersion)});
  }
  if (!tables.contains("receipt_totals"))
    connection.Send(kPostgresRecordTotalsTable);
  connection.Send("COMMIT");
  return ExecuteWithCause(connection);
}

const char* GetApplicationName(ConnectionRole role) {
  if (role == ConnectionRole::kReader) return "terrane reader";
  return role == ConnectionRole::kWriter ? "terrane writer"
                                         : "terrane listener";
}

// Prefers a server that accepts writes.
absl::StatusOr<std::unique_ptr<PostgresConnection>> OpenForRole(
    const std::string& url, ConnectionRole role) {
  const char* const name = GetApplicationName(role);
  auto connection = PostgresConnection::Open(url, name, "read-write");
  if (!absl::StrContains(connection.status().message(), "is read-only"))
    return connection;
  if (role == ConnectionRole::kWriter) return MakeReadOnlyError();
  // Among several hosts, a standby may lag behind a primary that other replicas
  // still reach.
  return PostgresConnection::Open(url, name,
                                  HasSeveralHosts(url) ? "primary" : "any");
}

// Leaves no session state behind, since it may be shared with other clients.
absl::Status CheckSessionIsExclusive(const std::string& url,
                                     PostgresConnection& connection) {
  constexpr const char* kQuery = "SELECT pg_backend_pid()";
  TERRANE_ASSIGN_OR_RETURN(const int64_t first,
                           QueryInteger(connection, kQuery));
  if (first == connection.GetReportedProcessId()) return absl::OkStatus();
  // There is a pooler. In transaction mode, it either rotates among its
  // sessions, or gives the most recently used one to the next client.
  TERRANE_ASSIGN_OR_RETURN(const auto other_connection,
                           OpenForRole(url, ConnectionRole::kListener));
  for (int attempt = 0; attempt < 2; ++attempt) {
    TERRANE_ASSIGN_OR_RETURN(const int64_t own,
                             QueryInteger(connection, kQuery));
    TERRANE_ASSIGN_OR_RETURN(const int64_t other,
                             QueryInteger(*other_connection, kQuery));
    if (own != first || other == first) {
      return absl::FailedPreconditionError(
          "it is behind a transaction pooler, such as PgBouncer with "
          "pool_mode = transaction, which breaks LISTEN and session settings; "
          "connect directly or with pool_mode = session, and limit the "
          "connections with --database-connections");
    }
  }
  return absl::OkStatus();
}

absl::Status PrepareListener(PostgresConnection& connection) {
  TERRANE_ASSIGN_OR_RETURN(
      const int64_t is_standby,
      QueryInteger(connection, "SELECT pg_is_in_recovery()::integer"));
  // A standby rejects LISTEN. Its replayed commits are found by polling.
  if (is_standby == 0) connection.Send("LISTEN terrane");
  TERRANE_ASSIGN_OR_RETURN(const bool read_only, IsReadOnly(connection));
  if (!read_only) TERRANE_RETURN_IF_ERROR(CreateTablesIfMissing(connection));
  return CheckSchemaVersion(connection);
}

}  // namespace

absl::StatusOr<std::unique_ptr<PostgresConnection>> ConnectToPostgres(
    const std::string& url, ConnectionRole role) {
  TERRANE_ASSIGN_OR_RETURN(std::unique_ptr<PostgresConnection> connection,
                           OpenForRole(url, role));
  if (role == ConnectionRole::kListener)
    TERRANE_RETURN_IF_ERROR(CheckSessionIsExclusive(url, *connection));
  // A backup's snapshot idles while its client reads, but blocks no writer.
  const SqlText idle_timeout = {role == ConnectionRole::kReader ? "10min"
                                                                : "3s"};
  connection->Send(kSessionSettings, {ToPostgres(idle_timeout)});
  if (role == ConnectionRole::kWriter)
    connection->Send(kTerminateStalledWriters);
  TERRANE_RETURN_IF_ERROR(ExecuteWithCause(*connection));
  // The database may have been read-only when the listener connected.
  if (role == ConnectionRole::kWriter)
    TERRANE_RETURN_IF_ERROR(CreateTablesIfMissing(*connection));
  if (role == ConnectionRole::kListener)
    TERRANE_RETURN_IF_ERROR(PrepareListener(*connection));
  return connection;
}

absl::StatusOr<bool> IsReadOnly(PostgresConnection& connection) {
  TERRANE_ASSIGN_OR_RETURN(
      const int64_t read_only,
      QueryInteger(
          connection,
          "SELECT current_setting('transaction_read_only')::boolean::integer"));
  return read_only != 0;
}

absl::Status CheckSchemaVersion(PostgresConnection& connection) {
  uint64_t version = 0;
  connection.Send("SELECT version FROM schema_version", {},
                  [&](const SqlRow& row) { version = row.GetUint64(0); });
  TERRANE_RETURN_IF_ERROR(ExecuteWithCause(connection));
  return CheckSchemaVersionSupported(version, kPostgresSchemaVersion);
}

}  // namespace terrane::store
