#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_CONNECTION_LIMIT_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_CONNECTION_LIMIT_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>

#include "server/base/mutex.h"
#include "server/transport/listener/connection_set.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/tracked_connection.h"

namespace terrane {

int64_t CountOpenDescriptors();

// A limit on the connections of all the process's listeners together, shared
// fairly among client addresses. Thread-safe.
//
// Above the limit, a new connection enters a small reserve, where it can serve
// health checks without evicting anyone. It is promoted, usually by evicting
// another, when it makes an ordinary call or when the reserve overflows.
class ConnectionLimit {
 public:
  ConnectionLimit();
  ConnectionLimit(const ConnectionLimit&) = delete;
  ~ConnectionLimit();

  // Lowers `max_connections` if RLIMIT_NOFILE requires it. Must be called once,
  // before Admit().
  void SetLimit(int max_connections);

  // Counts the new `socket`, until it is closed. Returns null if the caller
  // must close it.
  std::shared_ptr<TrackedConnection> Admit(int socket, const Endpoint& peer,
                                           bool is_proxy);

  // Records a call from `client`. A proxy's connection is charged to `client`
  // if it has no other client's call in progress.
  void BeginCall(TrackedConnection& connection, const IpAddress& client);

  // Returns whether `connection` is now within the limit.
  bool TryPromote(TrackedConnection& connection);

  // Whether the listener must pause after it has admitted `socket`: evicted
  // sockets are not yet closed, or connections leave the reserve too quickly to
  // make a call.
  bool ShouldPause(int socket) const {
    return socket >= first_spare_descriptor_ || reserve_is_thrashing_;
  }

  // Counts a connection or call that was refused, and logs at most once a
  // minute.
  void RecordRejection();

  int64_t CountConnections() const {
    return CountOpenDescriptors() - initial_descriptor_count_;
  }
  int64_t limit() const { return limit_; }
  uint64_t rejection_count() const { return rejection_count_; }

 private:
  ConnectionSet& GetSet(const TrackedConnection& connection)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return connection.is_in_reserve() ? reserve_ : admitted_;
  }
  bool HasCapacity() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool TryPromoteLocked(TrackedConnection& connection)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  TrackedConnection* FindVictim(const TrackedConnection& newcomer)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Evict(TrackedConnection& connection)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ForgetDescriptor(int descriptor) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int probe_descriptor_;  // Duplicated to find free descriptors.
  int64_t initial_descriptor_count_ = 0;
  int64_t first_spare_descriptor_ = 0;
  int64_t limit_ = 0;
  int64_t reserve_limit_ = 0;
  std::atomic<bool> reserve_is_thrashing_ = false;
  std::atomic<uint64_t> rejection_count_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> next_log_time_;

  Mutex mutex_;
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  // May include connections that have been closed.
  std::map<int, std::shared_ptr<TrackedConnection>> connections_by_descriptor_
      ABSL_GUARDED_BY(mutex_);
  ConnectionSet admitted_ ABSL_GUARDED_BY(mutex_);
  ConnectionSet reserve_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_CONNECTION_LIMIT_H_
