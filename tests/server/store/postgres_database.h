#ifndef TERRANE_TESTS_SERVER_STORE_POSTGRES_DATABASE_H_
#define TERRANE_TESTS_SERVER_STORE_POSTGRES_DATABASE_H_

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>

#include "common/status_macros.h"
#include "server/store/postgres/postgres_connection.h"
#include "server/store/postgres/postgres_store.h"

namespace terrane::store {

inline constexpr const char* kNoPostgres =
    "TEST_POSTGRES is not set; run this through tests/e2e/postgres.py";

// Returns "" if no test database is configured.
inline std::string GetTestPostgresUrl() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  const char* url = std::getenv("TEST_POSTGRES");
  return url == nullptr ? "" : url;
}

inline absl::Status RunInPostgres(const char* sql) {
  TERRANE_ASSIGN_OR_RETURN(
      const auto connection,
      PostgresConnection::Open(GetTestPostgresUrl(), "test"));
  connection->Send(sql);
  return connection->Execute();
}

// The first call with a given `directory` empties the database.
inline absl::StatusOr<std::unique_ptr<Store>> OpenTestPostgres(
    const std::filesystem::path& directory) {
  if (std::filesystem::create_directory(directory / "used")) {
    TERRANE_RETURN_IF_ERROR(
        RunInPostgres("DROP SCHEMA IF EXISTS terrane CASCADE"));
  }
  return OpenPostgresStore(GetTestPostgresUrl());
}

}  // namespace terrane::store

#endif  // TERRANE_TESTS_SERVER_STORE_POSTGRES_DATABASE_H_
