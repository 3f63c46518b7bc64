#include "server/store/postgres/postgres_pool.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <utility>

#include "common/status_macros.h"

namespace terrane::store {

absl::Status MakePoolBusyError() {
  return absl::UnavailableError(
      "the server's database connections are in use; retry, or raise "
      "--database-connections");
}

PostgresPool::PostgresPool(std::string url, ConnectionRole role, int size,
                           std::atomic<bool>& reachable)
    : url_(std::move(url)),
      role_(role),
      reachable_(reachable),
      free_slots_(size) {}

absl::StatusOr<std::shared_ptr<PostgresConnection>> PostgresPool::Acquire() {
  TERRANE_ASSIGN_OR_RETURN(std::unique_ptr<PostgresConnection> connection,
                           AcquireSlot());
  absl::Status error = MakeUnreachableError();
  if (!reachable_) {
    connection.reset();
  } else if (connection == nullptr || !connection->IsUsable()) {
    auto opened = ConnectToPostgres(url_, role_);
    if (!opened.ok()) LogCause(std::string(opened.status().message()));
    if (opened.status() == MakeReadOnlyError()) error = opened.status();
    connection = std::move(opened).value_or(nullptr);
  }
  if (connection == nullptr) {
    Release(nullptr);
    return error;
  }
  return std::shared_ptr<PostgresConnection>(
      connection.release(), [this](PostgresConnection* acquired) {
        Release(std::unique_ptr<PostgresConnection>(acquired));
      });
}

void PostgresPool::CloseIdle() {
  const MutexLock lock(mutex_);
  idle_.clear();
}

absl::StatusOr<std::unique_ptr<PostgresConnection>>
PostgresPool::AcquireSlot() {
  constexpr std::chrono::seconds kSlotTimeout(5);
  if (!free_slots_.try_acquire_for(kSlotTimeout)) return MakePoolBusyError();
  const MutexLock lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<PostgresConnection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void PostgresPool::Release(std::unique_ptr<PostgresConnection> connection) {
  if (connection != nullptr && !connection->cause().empty()) {
    LogCause(connection->cause());
    if (connection->timed_out()) {
      reachable_ = false;
      CloseIdle();
    }
    connection.reset();
  }
  const MutexLock lock(mutex_);
  if (connection != nullptr) idle_.push_back(std::move(connection));
  free_slots_.release();
}

void PostgresPool::LogCause(const std::string& cause) {
  const MutexLock lock(mutex_);
  if (std::exchange(last_cause_, cause) != cause)
    spdlog::warn("a call to the database failed: {}", cause);
}

}  // namespace terrane::store
