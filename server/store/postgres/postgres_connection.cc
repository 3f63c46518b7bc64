#include "server/store/postgres/postgres_connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/store/postgres/postgres_url.h"
#include "server/store/store.h"

namespace terrane::store {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr int kBinary = 1;
// The maximum time without socket activity while a result is pending.
constexpr std::chrono::seconds kResponseTimeout(5);

class PostgresRow final : public SqlRow {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  int64_t GetInt64(int column) const override {
    return IntegerFromPostgres(GetBytes(column));
  }
  std::string_view GetBytes(int column) const override {
    return {PQgetvalue(result_, row_, column),
            static_cast<size_t>(PQgetlength(result_, row_, column))};
  }

 private:
  const PGresult* result_;
  int row_;
};

std::string CollapseWhitespace(std::string_view message) {
  return absl::StrJoin(
      absl::StrSplit(std::string(message), absl::ByAnyChar(" \t\n"),
                     absl::SkipEmpty()),
      " ");
}

absl::Status ToStatus(const PGresult* result) {
  const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (field == nullptr) return MakeUnreachableError();  // A client-side error.
  const std::string_view state = field;
  const std::string message =
      absl::StrCat("the store failed: ",
                   PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
  if (state == "23505") return absl::AlreadyExistsError(message);
  if (state == "53100") return MakeDiskFullError();
  if (state == "25006") return MakeReadOnlyError();
  if (state == "42501") return absl::FailedPreconditionError(message);
  if (state == "XX001" || state == "XX002") return absl::DataLossError(message);
  // The SQLSTATE classes for connection, transaction state, rollback, resource,
  // lock, operator and I/O errors.
  for (const char* transient_class :
       {"08", "25", "40", "53", "55", "57", "58"}) {
    if (state.starts_with(transient_class))
      return absl::UnavailableError(message);
  }
  return absl::InternalError(message);
}

// Whether retrying cannot fix the connection failure that `message` describes:
// the SQLSTATEs of rejected credentials, a missing database and a missing
// privilege, and the errors that libpq or a pooler generates, which have none.
bool IsPermanentFailure(std::string_view message) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          " 28000: ", " 28P01: ", " 3D000: ", " 42501: ",
          "authentication failed", "no password supplied", "certificate",
          "does not support SSL", "invalid sslmode"},
      [&](std::string_view cause) { return message.contains(cause); });
}

absl::Status GetConnectionError(PGconn* connection) {
  const std::string message = CollapseWhitespace(PQerrorMessage(connection));
  bool is_permanent = IsPermanentFailure(message);
  // A server's message may be translated. Only a verbose one has the SQLSTATE,
  // and the verbosity cannot be set before the first attempt.
  if (!is_permanent && PQconnectionUsedPassword(connection) == 1 &&
      !message.contains("timeout expired") && !message.contains("read-only")) {
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    PQreset(connection);
    is_permanent = IsPermanentFailure(PQerrorMessage(connection));
  }
  return is_permanent ? absl::FailedPreconditionError(message)
                      : absl::UnavailableError(message);
}

}  // namespace

absl::Status MakeReadOnlyError() {
  return absl::UnavailableError("the server's database is read-only");
}

absl::Status MakeUnreachableError() {
  return absl::UnavailableError("the server cannot reach its database");
}

absl::StatusOr<std::unique_ptr<PostgresConnection>> PostgresConnection::Open(
    const std::string& url, const char* name, const char* target) {
  const std::string root_certificates = SelectSystemRootCertificates(url);
  // The URL overrides the parameters listed before it. These parameters
  // override libpq's environment variables, so read PGCONNECT_TIMEOUT here.
  const char* const timeout = std::getenv("PGCONNECT_TIMEOUT");
  const std::pair<const char*, const char*> settings[] = {
      {"connect_timeout",
       timeout != nullptr && *timeout != '\0' ? timeout : "3"},
      {"target_session_attrs", target},
      {"sslrootcert", root_certificates.c_str()},  // libpq ignores "".
      {"keepalives_idle", "30"},
      {"dbname", url.c_str()},
      {"application_name", name},
      {nullptr, nullptr}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key);
    values.push_back(value);
  }
  PGconn* raw = PQconnectdbParams(keys.data(), values.data(),
                                  /*expand_dbname=*/1);
  std::unique_ptr<PostgresConnection> connection(new PostgresConnection(raw));
  if (PQstatus(raw) != CONNECTION_OK || PQsetnonblocking(raw, 1) != 0 ||
      PQenterPipelineMode(raw) != 1) {
    return GetConnectionError(raw);
  }
  // Discard notices, which libpq prints to stderr by default.
  PQsetNoticeProcessor(raw, [](void*, const char*) {}, nullptr);
  connection->SendUnprepared(
      "SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint",
      [&start = connection->server_start_](const SqlRow& row) {
        start = row.GetUint64(0);
      });
  return connection;
}

PostgresConnection::~PostgresConnection() { PQfinish(connection_); }

void PostgresConnection::Send(const char* sql, const PostgresValues& values,
                              std::function<void(const SqlRow&)> visit) {
  if (!status_.ok()) return;
  std::vector<Oid> types;
  std::vector<const char*> pointers;
  std::vector<int> lengths;
  for (const PostgresValue& value : values) {
    types.push_back(value.type);
    pointers.push_back(value.bytes.data());
    lengths.push_back(static_cast<int>(value.bytes.size()));
  }
  const std::vector<int> formats(values.size(), kBinary);
  const int count = static_cast<int>(values.size());
  std::string& name = statements_[sql];
  if (name.empty()) {
    name = absl::StrCat("s", statements_.size());
    CheckLibpqCall(PQsendPrepare(connection_, name.c_str(), sql, count,
                                 types.data()) == 1);
    pending_.emplace_back();
  }
  CheckLibpqCall(PQsendQueryPrepared(connection_, name.c_str(), count,
                                     pointers.data(), lengths.data(),
                                     formats.data(), kBinary) == 1);
  pending_.push_back({.visit = std::move(visit)});
}

void PostgresConnection::SendUnprepared(
    const char* sql, std::function<void(const SqlRow&)> visit) {
  if (!status_.ok()) return;
  CheckLibpqCall(PQsendQueryParams(connection_, sql, 0, nullptr, nullptr,
                                   nullptr, nullptr, kBinary) == 1);
  pending_.push_back({.visit = std::move(visit)});
}

int PostgresConnection::GetReportedProcessId() const {
  return PQbackendPID(connection_);
}

absl::Status PostgresConnection::Execute() {
  SendSync();
  for (const PendingResult& pending : std::exchange(pending_, {}))
    ReadResult(pending);
  return status_;
}

void PostgresConnection::RollBack() {
  if (!status_.ok() ||
      (pending_.empty() && PQtransactionStatus(connection_) == PQTRANS_IDLE)) {
    return;
  }
  Send("ROLLBACK");
  SendSync();
  CheckLibpqCall(PQflush(connection_) == 0);
}

absl::StatusOr<std::vector<std::string>>
PostgresConnection::ReceiveNotifications(std::chrono::milliseconds timeout) {
  std::vector<std::string> payloads;
  const auto collect = [&] {
    while (PGnotify* notification = PQnotifies(connection_)) {
      payloads.emplace_back(notification->extra);
      PQfreemem(notification);
    }
  };
  collect();
  if (payloads.empty() && Poll(POLLIN, timeout) != 0 &&
      CheckLibpqCall(PQconsumeInput(connection_) == 1)) {
    collect();
  }
  if (!status_.ok()) return status_;
  return payloads;
}

bool PostgresConnection::IsUsable() const {
  return status_.ok() && Poll(POLLRDHUP, {}) == 0;
}

void PostgresConnection::SendSync() {
  if (status_.ok() && CheckLibpqCall(PQpipelineSync(connection_) == 1))
    pending_.push_back({.is_sync = true});
}

void PostgresConnection::ReadResult(const PendingResult& pending) {
  if (!AwaitResult()) return;
  const Result result(PQgetResult(connection_), PQclear);
  const ExecStatusType kind = PQresultStatus(result.get());
  if (pending.is_sync && kind == PGRES_PIPELINE_SYNC) return;
  if (kind != PGRES_COMMAND_OK && kind != PGRES_TUPLES_OK) {
    SetError(ToStatus(result.get()), PQresultErrorMessage(result.get()));
    return;
  }
  for (int row = 0; pending.visit && row < PQntuples(result.get()); ++row)
    pending.visit(PostgresRow(result.get(), row));
  // In pipeline mode, a null result terminates each statement's results.
  if (AwaitResult()) PQclear(PQgetResult(connection_));
}

bool PostgresConnection::AwaitResult() {
  // poll() does not report data buffered in the TLS layer, so retry
  // periodically.
  constexpr std::chrono::milliseconds kPollInterval(10);
  for (std::chrono::milliseconds idle_time(0); status_.ok();) {
    // PQflush may also read input, so call it before PQisBusy.
    const int unsent = PQflush(connection_);
    if (!CheckLibpqCall(unsent >= 0)) break;
    if (PQisBusy(connection_) == 0) return true;
    if (idle_time >= kResponseTimeout) {
      timed_out_ = true;
      SetError(MakeUnreachableError(),
               absl::StrCat("no response within ", kResponseTimeout.count(),
                            " seconds"));
      break;
    }
    idle_time += kPollInterval;
    if (Poll(unsent == 0 ? POLLIN : POLLIN | POLLOUT, kPollInterval) != 0)
      idle_time = {};
    CheckLibpqCall(PQconsumeInput(connection_) == 1);
  }
  return false;
}

int PostgresConnection::Poll(int events,
                             std::chrono::milliseconds timeout) const {
  pollfd socket = {.fd = PQsocket(connection_),
                   .events = static_cast<int16_t>(events)};
  while (poll(&socket, 1, static_cast<int>(timeout.count())) < 0 &&
         errno == EINTR) {
  }
  return socket.revents;
}

bool PostgresConnection::CheckLibpqCall(bool succeeded) {
  if (!succeeded) SetError(MakeUnreachableError(), PQerrorMessage(connection_));
  return succeeded;
}

void PostgresConnection::SetError(const absl::Status& status,
                                  std::string_view cause) {
  if (!status_.ok()) return;
  status_ = status;
  cause_ = CollapseWhitespace(cause);
}

}  // namespace terrane::store
