#ifndef TERRANE_SERVER_STORE_SQLITE_WRITE_AHEAD_LOG_H_
#define TERRANE_SERVER_STORE_SQLITE_WRITE_AHEAD_LOG_H_

#include <filesystem>

namespace terrane::store {

// Whether SQLite's write-ahead log `file` has an invalid frame that a crash
// cannot explain. SQLite would ignore that frame and all later commits.
bool HasCommitsAfterCorruptFrame(const std::filesystem::path& file);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQLITE_WRITE_AHEAD_LOG_H_
