// The baseline for edits: prints the rows per second that SQLite stores with
// one commit per row, without gRPC or chunk decoding.

#include <chrono>
#include <cstdint>
#include <iostream>
#include <random>
#include <string>

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/support/temporary_directory.h"

namespace terrane {
namespace {

absl::Status Measure() {
  constexpr int kCommits = 2000;
  const TemporaryDirectory directory;
  TERRANE_ASSIGN_OR_RETURN(const auto store,
                           store::OpenSqliteStore(directory.path()));
  std::minstd_rand random;
  std::uniform_int_distribution<int32_t> coordinate(0, 31);
  const auto start = std::chrono::steady_clock::now();
  for (uint64_t revision = 1; revision <= kCommits; ++revision) {
    TERRANE_ASSIGN_OR_RETURN(const auto transaction, store->BeginTransaction());
    TERRANE_RETURN_IF_ERROR(
        transaction->PutChunk(1, {{coordinate(random), coordinate(random)},
                                  revision,
                                  std::string(400, 'x')}));
    TERRANE_RETURN_IF_ERROR(transaction->Commit());
  }
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  std::cout << kCommits / elapsed.count() << '\n';
  return absl::OkStatus();
}

}  // namespace
}  // namespace terrane

int main() {
  const absl::Status status = terrane::Measure();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
