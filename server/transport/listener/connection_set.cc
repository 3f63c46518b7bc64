#include "server/transport/listener/connection_set.h"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace terrane {

size_t ConnectionSet::CountConnections(uint64_t owner) const {
  const auto found = connections_by_owner_.find(owner);
  return found == connections_by_owner_.end() ? 0 : found->second.size();
}

void ConnectionSet::Add(TrackedConnection& connection) {
  const uint64_t owner = connection.owner_;
  auto& connections = connections_by_owner_[owner];
  owners_by_count_.erase({connections.size(), owner});
  connection.position_ = connections.insert(connections.end(), &connection);
  owners_by_count_.emplace(connections.size(), owner);
  ++size_;
}

void ConnectionSet::Remove(TrackedConnection& connection) {
  const uint64_t owner = connection.owner_;
  auto& connections = connections_by_owner_.at(owner);
  owners_by_count_.erase({connections.size(), owner});
  connections.erase(connection.position_);
  if (connections.empty()) {
    connections_by_owner_.erase(owner);
  } else {
    owners_by_count_.emplace(connections.size(), owner);
  }
  --size_;
}

std::optional<uint64_t> ConnectionSet::FindLargestOwner(
    std::optional<uint64_t> excluded_owner) const {
  for (const auto& [count, owner] : std::views::reverse(owners_by_count_)) {
    if (owner != excluded_owner) return owner;
  }
  return std::nullopt;
}

bool ConnectionSet::HasAdminCall(const TrackedConnection& connection) {
  return connection.call_count_ > 0 &&
         connection.privilege_ == TrackedConnection::Privilege::kAdmin;
}

TrackedConnection* ConnectionSet::FindOldest(uint64_t owner) const {
  const size_t count = CountConnections(owner);
  if (count == 0) return nullptr;
  TrackedConnection* oldest = nullptr;
  size_t index = 0;
  for (TrackedConnection* connection : connections_by_owner_.at(owner)) {
    const bool is_in_older_half = index++ <= count / 2;
    if (HasAdminCall(*connection)) continue;
    if (oldest == nullptr) oldest = connection;
    if (!is_in_older_half) break;
    if (connection->socket().GetReceivedBytes().value_or(0) == 0)
      return connection;
  }
  return oldest;
}

TrackedConnection* ConnectionSet::FindLeastValuable(uint64_t owner) {
  constexpr size_t kMaxCandidateCount = 256;
  const auto get_value = [](const TrackedConnection& connection) {
    return std::tuple(connection.call_count_ > 0, connection.privilege_.load(),
                      connection.idle_since_.load());
  };
  const size_t count = std::min(CountConnections(owner), kMaxCandidateCount);
  if (count == 0) return nullptr;
  auto& connections = connections_by_owner_.at(owner);
  TrackedConnection* selected = nullptr;
  for (size_t i = 0; i < count; ++i) {
    TrackedConnection* const candidate = connections.front();
    connections.splice(connections.end(), connections, connections.begin());
    if (!HasAdminCall(*candidate) &&
        (selected == nullptr || get_value(*candidate) < get_value(*selected)))
      selected = candidate;
  }
  return selected;
}

}  // namespace terrane
