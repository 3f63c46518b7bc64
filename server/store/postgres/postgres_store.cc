#include "server/store/postgres/postgres_store.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <chrono>
#include <random>
#include <semaphore>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/sleep.h"
#include "common/status_macros.h"
#include "server/base/mutex.h"
#include "server/store/postgres/postgres_pool.h"
#include "server/store/postgres/postgres_schema.h"
#include "server/store/postgres/postgres_transaction.h"
#include "server/store/postgres/postgres_url.h"

namespace terrane::store {
namespace {

using SteadyClock = std::chrono::steady_clock;

// One for group commits, and one for a heavy edit.
constexpr int kWriterCount = 2;
constexpr std::chrono::milliseconds kHealthCheckInterval(1000);
constexpr std::chrono::milliseconds kReconnectInterval(250);
constexpr std::chrono::milliseconds kStopPollInterval(100);

// A background thread listens for notifications. While the database is
// unreachable, only that thread tries to connect.
class PostgresStore final : public Store {
 public:
  PostgresStore(std::string url, int reader_count)
      : url_(std::move(url)),
        readers_(url_, ConnectionRole::kReader, reader_count, reachable_),
        long_snapshot_slots_((reader_count + 1) / 2) {}

  absl::Status Start() {
    const absl::Status status = Connect();
    if (absl::IsFailedPrecondition(status)) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot use the database: ", status.message()));
    }
    UpdateReachability(status);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (listen_connection_ ? !stop.stop_requested()
                                : SleepUnlessStopped(stop, kReconnectInterval))
        UpdateReachability(listen_connection_ ? ListenThenCheckSchema(stop)
                                              : Connect());
    });
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Snapshot>> BeginSnapshot() override {
    TERRANE_ASSIGN_OR_RETURN(auto connection, readers_.Acquire());
    return BeginPostgresSnapshot(std::move(connection));
  }

  absl::StatusOr<std::unique_ptr<Snapshot>> BeginLongSnapshot() override {
    TERRANE_ASSIGN_OR_RETURN(auto connection, readers_.Acquire());
    if (!long_snapshot_slots_.try_acquire()) return MakePoolBusyError();
    return BeginPostgresSnapshot(
        {connection.get(), [this, connection](PostgresConnection*) {
           long_snapshot_slots_.release();
         }});
  }

  absl::StatusOr<std::unique_ptr<Transaction>> BeginTransaction() override {
    TERRANE_ASSIGN_OR_RETURN(auto connection, writers_.Acquire());
    return BeginPostgresTransaction(std::move(connection), sender_id_);
  }

  bool is_shared() const override { return true; }
  bool is_reachable() const override { return reachable_; }
  bool has_connected() const override { return has_connected_; }

  void SetListener(const Listener& listener) override {
    const MutexLock lock(mutex_);
    listener_ = listener;
  }

 private:
  absl::Status Connect() {
    TERRANE_ASSIGN_OR_RETURN(
        listen_connection_, ConnectToPostgres(url_, ConnectionRole::kListener));
    return absl::OkStatus();
  }

  absl::Status ListenThenCheckSchema(const std::stop_token& stop) {
    for (const auto end = SteadyClock::now() + kHealthCheckInterval;
         SteadyClock::now() < end;) {
      if (stop.stop_requested()) return absl::OkStatus();
      const auto payloads =
          listen_connection_->ReceiveNotifications(kStopPollInterval);
      if (!payloads.ok())
        return absl::UnavailableError(listen_connection_->cause());
      for (const std::string& payload : *payloads) HandleNotification(payload);
    }
    TERRANE_RETURN_IF_ERROR(CheckSchemaVersion(*listen_connection_));
    return LeaveReadOnlyServer();
  }

  // Reconnects if the current server is read-only and `url_` now leads to
  // another one that accepts writes.
  absl::Status LeaveReadOnlyServer() {
    TERRANE_ASSIGN_OR_RETURN(const bool read_only,
                             IsReadOnly(*listen_connection_));
    const bool was_read_only = std::exchange(read_only_, read_only);
    if (read_only && !was_read_only)
      spdlog::warn("the database is read-only: serving only reads and backups");
    if (!read_only && !was_read_only) return absl::OkStatus();
    // Also replace the listener of a promoted standby, which has run no LISTEN.
    if (!PostgresConnection::Open(url_, "terrane listener").ok())
      return absl::OkStatus();
    spdlog::info("the database accepts writes again");
    read_only_ = false;
    readers_.CloseIdle();
    return Connect();
  }

  void HandleNotification(const std::string& payload) {
    const std::vector<std::string> fields = absl::StrSplit(payload, ' ');
    if (fields.front() == sender_id_) return;
    if (fields.size() == 1) NotifyListener("");
    for (size_t i = 1; i < fields.size(); ++i) NotifyListener(fields[i]);
  }

  void NotifyListener(const std::string& name) {
    const MutexLock lock(mutex_);
    if (listener_) listener_(name);
  }

  // `status` is the result of the latest connection attempt or health check.
  void UpdateReachability(const absl::Status& status) {
    const bool changed = std::exchange(last_status_, status) != status;
    if (status.ok()) {
      has_connected_ = true;
      // Notifications sent while disconnected are lost.
      if (!reachable_.exchange(true)) NotifyListener("");
      if (changed) spdlog::info("connected to the database");
      return;
    }
    reachable_ = false;
    listen_connection_.reset();
    readers_.CloseIdle();
    writers_.CloseIdle();
    if (changed)
      spdlog::error("cannot use the database: {}",
                    std::string(status.message()));
  }

  const std::string url_;
  // Identifies this replica's own notifications.
  const std::string sender_id_ = absl::StrCat(std::random_device()());
  std::atomic<bool> reachable_ = false;
  std::atomic<bool> has_connected_ = false;
  PostgresPool readers_;
  std::counting_semaphore<> long_snapshot_slots_;
  PostgresPool writers_{url_, ConnectionRole::kWriter, kWriterCount,
                        reachable_};
  Mutex mutex_;
  Listener listener_ ABSL_GUARDED_BY(mutex_);

  // Accessed only by `thread_` once it has started.
  std::unique_ptr<PostgresConnection> listen_connection_;
  absl::Status last_status_ = absl::UnknownError("");
  bool read_only_ = false;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const std::string& url,
                                                         int max_connections) {
  TERRANE_RETURN_IF_ERROR(CheckPostgresUrl(url));
  auto store =
      std::make_unique<PostgresStore>(url, max_connections - kWriterCount - 1);
  TERRANE_RETURN_IF_ERROR(store->Start());
  return store;
}

}  // namespace terrane::store
