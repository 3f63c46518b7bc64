#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_STORE_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_STORE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace terrane::store {

// One listens, two write, and at least two read.
inline constexpr int kMinPostgresConnections = 5;
inline constexpr int kDefaultPostgresConnections = 18;

// Opens the store in the database at `url`, creating the tables if they are
// missing. Fails for an error that retrying cannot fix, such as a wrong
// password or a schema from a later release. While the database is unreachable,
// including at startup, operations return UNAVAILABLE and the store keeps
// reconnecting.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(
    const std::string& url, int max_connections = kDefaultPostgresConnections);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_STORE_H_
