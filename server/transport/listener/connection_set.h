#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_CONNECTION_SET_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_CONNECTION_SET_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "server/transport/listener/tracked_connection.h"

namespace terrane {

// Connections grouped by owner, from which to select one to evict. It never
// selects one that has an admin call in progress. Not thread-safe.
class ConnectionSet {
 public:
  int64_t size() const { return size_; }
  size_t CountConnections(uint64_t owner) const;

  // A connection's owner must not change while it is in the set.
  void Add(TrackedConnection& connection);
  void Remove(TrackedConnection& connection);

  // Returns the owner with the most connections, other than `excluded_owner`.
  std::optional<uint64_t> FindLargestOwner(
      std::optional<uint64_t> excluded_owner = std::nullopt) const;

  // These return one of the connections of `owner`, or null.

  // Within the older half, prefers one that has received no data.
  TrackedConnection* FindOldest(uint64_t owner) const;
  // Prefers one with no call, then the lowest privilege, then the longest idle
  // time. If `owner` has many, it examines only the next few in rotation.
  TrackedConnection* FindLeastValuable(uint64_t owner);

 private:
  static bool HasAdminCall(const TrackedConnection& connection);

  int64_t size_ = 0;
  std::map<uint64_t, std::list<TrackedConnection*>> connections_by_owner_;
  std::set<std::pair<size_t, uint64_t>> owners_by_count_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_CONNECTION_SET_H_
