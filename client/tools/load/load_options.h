#ifndef TERRANE_CLIENT_TOOLS_LOAD_LOAD_OPTIONS_H_
#define TERRANE_CLIENT_TOOLS_LOAD_LOAD_OPTIONS_H_

#include <atomic>
#include <cstdint>
#include <string>

namespace terrane::client {

enum class Scenario : uint8_t {
  kCold,     // GetChunks, of uncached chunks.
  kHot,      // GetChunks, of cached chunks.
  kUnary,    // GetChunk, of cached chunks.
  kSeeds,    // GetChunk, with a new seed each time.
  kIdle,     // As kUnary, but one call every 1 to 3 seconds.
  kEdits,    // Edit, of one tile in a random chunk of a temporary world.
  kPlayers,  // Watch, by moving players.
};

struct LoadOptions {
  std::string server;
  std::string token;
  // Required. The run ends early once this is true.
  const std::atomic<bool>* interrupted = nullptr;
  Scenario scenario = Scenario::kCold;
  double seconds = 10;
  // No call starts once this many chunks have been requested.
  int64_t chunks = INT64_MAX;
  int connections = 1;
  // Calls per second. With 0, each call starts when another ends (closed loop).
  double rate = 0;

  // Used only by kPlayers.
  int players = 100;
  double join_rate = 250;  // Players per second.
  bool crowd = false;      // All players stay near the spawn.
  double edit_rate = 0;    // Edits per second, over all players.

  // Whether the run creates a saved world to edit.
  bool makes_edits() const {
    return scenario == Scenario::kEdits || edit_rate > 0;
  }
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_LOAD_OPTIONS_H_
