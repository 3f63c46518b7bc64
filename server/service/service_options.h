#ifndef TERRANE_SERVER_SERVICE_SERVICE_OPTIONS_H_
#define TERRANE_SERVER_SERVICE_SERVICE_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "server/base/thread_pool.h"
#include "server/store/postgres/postgres_store.h"

namespace terrane {

struct ServiceOptions {
  // A directory of recipes to serve in addition to the presets, or empty.
  std::filesystem::path recipes;
  // Whether to poll `recipes` for changes, and log them.
  bool reload_recipes = false;
  // The data directory for saved worlds. If it and `database` are empty, there
  // are no saved worlds.
  std::filesystem::path data;
  // The URL of a PostgreSQL database to use instead of `data`.
  std::string database;
  int database_connections = store::kDefaultPostgresConnections;
  // The limit on one saved world's edited chunks and idempotency records.
  uint64_t max_world_mb = 1024;
  size_t max_open_worlds = 1024;
  // The combined capacity of the chunk, plan and world caches.
  size_t cache_mb = 256;
  int threads = CountAvailableCores();
  // Without a token, a whole-map plan may cover `max_plan_side` squared tiles.
  int64_t max_plan_side = 1024;
  // The idle timeout of a stream that waits for its client. For Watch, it is
  // added to the heartbeat interval.
  int stall_seconds = 30;

  // The admin token comes from `token_file` if set, else from `admin_token`.
  std::filesystem::path token_file;
  std::string admin_token;
  // Whether unsaved worlds also require a token.
  bool require_token = false;
  // Whether any client may create a world while fewer than `max_worlds` exist.
  bool allow_create = false;
  int max_worlds = 100;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SERVICE_OPTIONS_H_
