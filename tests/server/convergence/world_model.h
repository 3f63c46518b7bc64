#ifndef TERRANE_TESTS_SERVER_CONVERGENCE_WORLD_MODEL_H_
#define TERRANE_TESTS_SERVER_CONVERGENCE_WORLD_MODEL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "client/cpp/watch_state.h"
#include "terrane/v1/edit_messages.pb.h"

namespace terrane {

// Hashes the tiles and objects, independently of `Chunk.hash`.
uint64_t ComputeDigest(const client::Region& chunk);

// The reference model of a saved world: the generated chunks, with each
// accepted edit replayed in revision order.
class WorldModel {
 public:
  using GenerateFunction = std::function<client::Region(client::ChunkKey)>;

  WorldModel(v1::World world, GenerateFunction generate)
      : world_(std::move(world)), generate_(std::move(generate)) {}

  // Fails the test if a condition of `edit` does not hold at its revision.
  void Replay(const v1::EditRequest& edit, const v1::EditResponse& response);

  // Returns the chunk's digest at revision 0, and at each revision that changed
  // it.
  const std::map<uint64_t, uint64_t>& GetHistory(client::ChunkKey key) {
    return GetChunk(key).history;
  }

 private:
  struct Chunk {
    client::Region region;
    std::map<uint64_t, uint64_t> history;
  };

  Chunk& GetChunk(client::ChunkKey key);
  client::ChunkKey GetChunkKey(int32_t x, int32_t y) const;
  std::set<client::ChunkKey> GetOverlappingKeys(const v1::Object& object) const;
  int GetLayerIndex(const v1::TileEdit& tile) const;
  void ReplayObject(const v1::ObjectEdit& edit, uint64_t id);

  v1::World world_;
  GenerateFunction generate_;
  std::map<client::ChunkKey, Chunk> chunks_;
  uint64_t revision_ = 0;
  std::set<client::ChunkKey> touched_;  // By the edit being replayed.
};

}  // namespace terrane

#endif  // TERRANE_TESTS_SERVER_CONVERGENCE_WORLD_MODEL_H_
