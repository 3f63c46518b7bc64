#ifndef TERRANE_SERVER_STORE_SQLITE_SQLITE_STORE_H_
#define TERRANE_SERVER_STORE_SQLITE_SQLITE_STORE_H_

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace terrane::store {

// Opens the store in `directory`, which is created if missing and is locked
// against other servers until the store is destroyed. Connections for
// `reader_count` concurrent snapshots are opened now, and further ones on
// demand. Returns DATA_LOSS if the directory has lost commits or its database.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(
    const std::filesystem::path& directory, int reader_count = 1);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQLITE_SQLITE_STORE_H_
