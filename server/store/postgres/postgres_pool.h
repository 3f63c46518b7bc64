#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_POOL_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_POOL_H_

#include <atomic>
#include <memory>
#include <semaphore>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/mutex.h"
#include "server/store/postgres/postgres_connection.h"
#include "server/store/postgres/postgres_schema.h"

namespace terrane::store {

// Returns UNAVAILABLE.
absl::Status MakePoolBusyError();

// A thread-safe pool of up to `size` connections of one role, opened on demand.
// It must outlive the connections that it returns.
class PostgresPool {
 public:
  // Acquire() fails while `reachable` is false. The pool clears `reachable`
  // after a response timeout, so that other callers fail fast.
  PostgresPool(std::string url, ConnectionRole role, int size,
               std::atomic<bool>& reachable);

  // Destroying the pointer returns the connection to the pool. Returns
  // UNAVAILABLE if all connections stay in use for several seconds.
  absl::StatusOr<std::shared_ptr<PostgresConnection>> Acquire();
  void CloseIdle();

 private:
  // Waits for a free slot. Returns an idle connection, or null if there is
  // none.
  absl::StatusOr<std::unique_ptr<PostgresConnection>> AcquireSlot();
  // Frees the slot. `connection` may be null.
  void Release(std::unique_ptr<PostgresConnection> connection);
  // Logs `cause` unless it equals the previous one.
  void LogCause(const std::string& cause);

  const std::string url_;
  const ConnectionRole role_;
  std::atomic<bool>& reachable_;
  Mutex mutex_;
  std::counting_semaphore<> free_slots_;
  std::vector<std::unique_ptr<PostgresConnection>> idle_
      ABSL_GUARDED_BY(mutex_);
  std::string last_cause_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_POOL_H_
