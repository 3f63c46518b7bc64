#ifndef TERRANE_CLIENT_CLI_WORLD_SESSION_H_
#define TERRANE_CLIENT_CLI_WORLD_SESSION_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/flags.h"
#include "client/cli/local_server.h"
#include "client/cpp/client.h"
#include "client/cpp/region.h"
#include "terrane/v1/geometry.pb.h"
#include "terrane/v1/world.pb.h"

// Resolves the shared flags to the world and the area that a command uses.
namespace terrane::cli {

// If `flags.recipe` is a file, loads and validates it.
absl::StatusOr<v1::WorldRef> MakeWorldRef(const WorldFlags& flags,
                                          const LocalServer& local);

// Fails if the seed of `ref` is a seed code, which as a seed would silently
// give an unrelated world.
absl::Status CheckSeedIsNotCode(const client::Client& client,
                                const v1::WorldRef& ref);

// A connection, and one world on it.
struct WorldSession {
  client::Client client;
  v1::WorldRef ref;
  v1::World world;
};
absl::StatusOr<WorldSession> OpenWorld(const ServerFlags& server,
                                       const WorldFlags& world,
                                       const LocalServer& local);

// Returns `session.ref` with any seed code replaced by its recipe, seed and
// settings, so that the caller can change one of them.
v1::WorldRef ExpandSeedCode(const WorldSession& session);

// Parses "X,Y,W,H". For empty `text`, returns the full extent of each bounded
// axis, and `width` or `height` tiles around the spawn on an endless axis.
absl::StatusOr<v1::Area> ChooseArea(const std::string& text,
                                    const v1::World& world, int64_t width,
                                    int64_t height);

// Parses "X,Y".
absl::StatusOr<v1::Point> ParsePoint(const std::string& text);

// Fetches `area`, and shows a progress bar.
absl::StatusOr<client::Region> ReadArea(const WorldSession& session,
                                        const v1::Area& area);

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_WORLD_SESSION_H_
