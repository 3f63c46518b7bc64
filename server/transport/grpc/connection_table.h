#ifndef TERRANE_SERVER_TRANSPORT_GRPC_CONNECTION_TABLE_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_CONNECTION_TABLE_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/base/mutex.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/tracked_connection.h"

namespace terrane {

// Parses the result of grpc::ServerContext::peer(). Returns nullopt for an
// in-process call.
std::optional<Endpoint> ParseGrpcPeer(std::string_view uri);

// The connections of the gRPC port. Thread-safe.
//
// It also limits the memory for incomplete requests. gRPC does not expose them,
// and when its memory quota is full, it cancels calls on every connection. So a
// thread compares the bytes that each socket has received with those that its
// calls account for, and closes connections of the address with the most.
class ConnectionTable {
 public:
  class Entry {
   public:
    explicit Entry(std::shared_ptr<TrackedConnection> connection)
        : connection_(std::move(connection)) {}

    const std::shared_ptr<TrackedConnection>& connection() const {
      return connection_;
    }

    // Records that gRPC no longer buffers up to `bytes` of received data.
    void RecordConsumed(size_t bytes) {
      consumed_bytes_.fetch_add(bytes, std::memory_order_relaxed);
    }

   private:
    friend class ConnectionTable;

    // Updates `buffered_bytes_`. Returns false if the socket is closed.
    bool Sample(int64_t forgiven_bytes);

    const std::shared_ptr<TrackedConnection> connection_;
    std::atomic<int64_t> consumed_bytes_ = 0;  // Since the last sample.
    // For the table's thread only.
    uint64_t received_bytes_ = 0;
    int64_t buffered_bytes_ = 0;
  };

  // Starts the thread.
  void StartMonitoring(int64_t max_buffered_bytes);

  void Add(std::shared_ptr<TrackedConnection> connection);
  // Returns null if the connection from `peer` is closed.
  std::shared_ptr<Entry> Find(const Endpoint& peer);

 private:
  using Entries = std::vector<std::shared_ptr<Entry>>;

  // Removes the closed connections, and returns those that buffer data.
  Entries SampleEntries(std::chrono::duration<double> interval);
  static void EnforceLimit(const Entries& entries, int64_t max_buffered_bytes);

  Mutex mutex_;
  absl::flat_hash_map<Endpoint, std::shared_ptr<Entry>> entries_
      ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;  // Declared last, to be joined first.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_CONNECTION_TABLE_H_
