#include "server/transport/listener/connection_limit.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <optional>
#include <system_error>

namespace terrane {
namespace {

constexpr int64_t kMaxReserveSize = 64;
// A connection whose last call ended more recently is still in use.
constexpr std::chrono::seconds kMinIdleTime(1);
// The time that a connection should have in the reserve to send a request.
constexpr std::chrono::milliseconds kMinReserveTime(20);

}  // namespace

int64_t CountOpenDescriptors() {
  std::error_code error;
  const std::filesystem::directory_iterator listing("/proc/self/fd", error);
  // The iterator itself has one descriptor open.
  return error ? 0 : std::distance(listing, {}) - 1;
}

ConnectionLimit::ConnectionLimit()
    : probe_descriptor_(eventfd(0, EFD_CLOEXEC)) {}

ConnectionLimit::~ConnectionLimit() { close(probe_descriptor_); }

void ConnectionLimit::SetLimit(int max_connections) {
  // Count them, because startup leaves gaps in the descriptor numbers.
  initial_descriptor_count_ = CountOpenDescriptors();
  // Keep spare descriptors so that the store can still open its files.
  const int64_t max_descriptors = sysconf(_SC_OPEN_MAX);
  const int64_t available_count = max_descriptors - initial_descriptor_count_ -
                                  std::min<int64_t>(max_descriptors / 4, 256);
  reserve_limit_ = std::clamp<int64_t>(available_count / 4, 1, kMaxReserveSize);
  limit_ =
      std::clamp<int64_t>(available_count - reserve_limit_, 1, max_connections);
  first_spare_descriptor_ =
      initial_descriptor_count_ +
      std::min(available_count, limit_ + (4 * kMaxReserveSize));
}

std::shared_ptr<TrackedConnection> ConnectionLimit::Admit(int socket,
                                                          const Endpoint& peer,
                                                          bool is_proxy) {
  const MutexLock lock(mutex_);
  ForgetDescriptor(socket);
  auto connection =
      std::make_shared<TrackedConnection>(++last_id_, socket, peer, is_proxy);
  connection->is_in_reserve_ = !HasCapacity();
  connections_by_descriptor_[socket] = connection;
  GetSet(*connection).Add(*connection);
  reserve_is_thrashing_ = false;
  if (reserve_.size() <= reserve_limit_) return connection;

  TrackedConnection* oldest = reserve_.FindOldest(*reserve_.FindLargestOwner());
  if (oldest == nullptr) oldest = connection.get();
  const auto age = connection->idle_since_.load() - oldest->idle_since_.load();
  if (!TryPromoteLocked(*oldest)) {
    reserve_is_thrashing_ = age < kMinReserveTime;
    Evict(*oldest);
  }
  return connection->is_counted_ ? connection : nullptr;
}

void ConnectionLimit::BeginCall(TrackedConnection& connection,
                                const IpAddress& client) {
  const bool is_only_call = ++connection.call_count_ == 1;
  connection.RaisePrivilege(TrackedConnection::Privilege::kAnonymous);
  if (!connection.is_proxy()) return;
  uint64_t owner = client.GetClientKey();
  if (client == connection.peer().address ||
      (!is_only_call && owner != connection.owner_))
    owner = TrackedConnection::kProxyOwner;
  if (owner == connection.owner_) return;

  const MutexLock lock(mutex_);
  if (!connection.is_counted_) return;
  GetSet(connection).Remove(connection);
  connection.owner_ = owner;
  if (is_only_call)
    connection.privilege_ = TrackedConnection::Privilege::kAnonymous;
  GetSet(connection).Add(connection);
}

bool ConnectionLimit::TryPromote(TrackedConnection& connection) {
  if (!connection.is_in_reserve()) return true;
  const MutexLock lock(mutex_);
  return !connection.is_in_reserve() || TryPromoteLocked(connection);
}

bool ConnectionLimit::TryPromoteLocked(TrackedConnection& connection) {
  if (!connection.is_counted_) return false;
  // Keeps `connection` alive, because HasCapacity() may find it closed.
  const std::shared_ptr<TrackedConnection> keep_alive =
      connections_by_descriptor_.at(connection.socket().descriptor());
  const bool has_capacity = HasCapacity();
  if (!connection.is_counted_) return true;
  if (!has_capacity) {
    TrackedConnection* const victim = FindVictim(connection);
    if (victim == nullptr) return false;
    Evict(*victim);
  }
  reserve_.Remove(connection);
  connection.is_in_reserve_ = false;
  admitted_.Add(connection);
  return true;
}

// gRPC does not report when it closes a connection, so this looks for counted
// descriptors that are free. F_DUPFD returns the next free one, which takes two
// system calls for each gap instead of one for each connection.
bool ConnectionLimit::HasCapacity() {
  auto next = connections_by_descriptor_.begin();
  while (admitted_.size() >= limit_ &&
         next != connections_by_descriptor_.end()) {
    const int free_descriptor =
        fcntl(probe_descriptor_, F_DUPFD_CLOEXEC, next->first);
    if (free_descriptor < 0) break;
    close(free_descriptor);
    ForgetDescriptor(free_descriptor);
    next = connections_by_descriptor_.upper_bound(free_descriptor);
  }
  return admitted_.size() < limit_;
}

TrackedConnection* ConnectionLimit::FindVictim(
    const TrackedConnection& newcomer) {
  constexpr uint64_t kProxyOwner = TrackedConnection::kProxyOwner;
  const uint64_t owner = newcomer.owner_;
  const size_t own_count =
      owner == kProxyOwner ? 0 : admitted_.CountConnections(owner);
  const uint64_t largest_owner =
      admitted_.FindLargestOwner(kProxyOwner).value_or(owner);
  if (largest_owner != kProxyOwner &&
      admitted_.CountConnections(largest_owner) > own_count + 1) {
    if (TrackedConnection* victim = admitted_.FindLeastValuable(largest_owner))
      return victim;
  }
  // Otherwise, only a connection with a call displaces another, and only an
  // idle one.
  if (newcomer.call_count_ == 0) return nullptr;
  const auto idle_threshold = std::chrono::steady_clock::now() - kMinIdleTime;
  for (const uint64_t candidate : {owner, kProxyOwner, largest_owner}) {
    TrackedConnection* const victim = admitted_.FindLeastValuable(candidate);
    if (victim != nullptr && victim->call_count_ == 0 &&
        (victim->privilege_ == TrackedConnection::Privilege::kNoCall ||
         victim->idle_since_.load() <= idle_threshold))
      return victim;
  }
  return nullptr;
}

void ConnectionLimit::Evict(TrackedConnection& connection) {
  RecordRejection();
  connection.socket().Abort();
  ForgetDescriptor(connection.socket().descriptor());
}

void ConnectionLimit::ForgetDescriptor(int descriptor) {
  const auto node = connections_by_descriptor_.extract(descriptor);
  if (node.empty()) return;
  TrackedConnection& connection = *node.mapped();
  GetSet(connection).Remove(connection);
  connection.is_counted_ = false;
}

void ConnectionLimit::RecordRejection() {
  ++rejection_count_;
  if (const auto now = std::chrono::steady_clock::now();
      now >= next_log_time_.load()) {
    next_log_time_ = now + std::chrono::minutes(1);
    spdlog::warn(
        "rejecting connections: at --max-connections, or near `ulimit -n`");
  }
}

}  // namespace terrane
