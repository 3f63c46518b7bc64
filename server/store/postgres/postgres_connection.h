#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_CONNECTION_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_CONNECTION_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/store/postgres/postgres_values.h"
#include "server/store/sql.h"

struct pg_conn;
struct pg_result;

namespace terrane::store {

// UNAVAILABLE statuses for clients. They omit the cause, which may name hosts
// and users.
absl::Status MakeReadOnlyError();
absl::Status MakeUnreachableError();

// One connection to PostgreSQL, in pipeline mode, with its prepared statements.
// Errors are sticky: after a failure, every later call returns that status. Not
// thread-safe.
class PostgresConnection {
 public:
  // `name` is the application_name, and `target` the default for
  // target_session_attrs. An error is FAILED_PRECONDITION if retrying cannot
  // fix it. Log it; do not send it to clients.
  static absl::StatusOr<std::unique_ptr<PostgresConnection>> Open(
      const std::string& url, const char* name,
      const char* target = "read-write");
  PostgresConnection(const PostgresConnection&) = delete;
  ~PostgresConnection();

  // The PostgreSQL server's start time, in microseconds since the Unix epoch.
  // Valid after the first Execute().
  uint64_t server_start() const { return server_start_; }

  // The process id from the connection's handshake. A pooler makes one up.
  int GetReportedProcessId() const;

  // Queues one statement. `sql` must be a string literal: its address is the
  // key of the prepared statement. `visit` is called for each row during
  // Execute().
  void Send(const char* sql, const PostgresValues& values = {},
            std::function<void(const SqlRow&)> visit = nullptr);
  // Like Send(), but leaves no prepared statement in the session.
  void SendUnprepared(const char* sql,
                      std::function<void(const SqlRow&)> visit);
  // Executes all queued statements in one round trip.
  absl::Status Execute();
  // Rolls back any open transaction, without waiting for the result.
  void RollBack();

  // Returns the pending notification payloads. If there are none, waits up to
  // `timeout` for one.
  absl::StatusOr<std::vector<std::string>> ReceiveNotifications(
      std::chrono::milliseconds timeout);

  // False after an error, or once the server has closed the connection.
  bool IsUsable() const;
  // Whether the error was a response timeout.
  bool timed_out() const { return timed_out_; }
  // The detailed cause of the error, for logging.
  const std::string& cause() const { return cause_; }

 private:
  // A result that has not been read yet.
  struct PendingResult {
    std::function<void(const SqlRow&)> visit;
    bool is_sync = false;
  };

  explicit PostgresConnection(pg_conn* connection) : connection_(connection) {}
  void SendSync();
  void ReadResult(const PendingResult& pending);
  // Performs I/O until libpq has a result. Returns false after an error.
  bool AwaitResult();
  // Calls poll(2) on the socket, and returns `revents`.
  int Poll(int events, std::chrono::milliseconds timeout) const;
  // Records libpq's error unless `succeeded`. Returns `succeeded`.
  bool CheckLibpqCall(bool succeeded);
  void SetError(const absl::Status& status, std::string_view cause);

  pg_conn* connection_;
  std::map<const char*, std::string> statements_;
  std::deque<PendingResult> pending_;
  uint64_t server_start_ = 0;
  absl::Status status_;
  std::string cause_;
  bool timed_out_ = false;
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_CONNECTION_H_
