#ifndef TERRANE_CLIENT_TOOLS_LOAD_REQUEST_GENERATOR_H_
#define TERRANE_CLIENT_TOOLS_LOAD_REQUEST_GENERATOR_H_

#include <cstdint>
#include <random>

#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/edit_messages.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Returns an edit of a random cell of the given chunk, on the first layer.
v1::EditRequest MakeRandomEdit(const v1::WorldRef& ref, const v1::World& world,
                               int32_t chunk_x, int32_t chunk_y,
                               std::mt19937_64& random);

// Generates the requests of the load scenarios. A block is 32x32 chunks,
// clamped to the world's bounds.
class RequestGenerator {
 public:
  // `world` describes `ref`.
  RequestGenerator(const v1::WorldRef& ref, const v1::World& world);

  // The block around the spawn.
  const v1::GetChunksRequest& hot_block() const { return hot_; }
  // A random chunk of the hot block.
  v1::GetChunkRequest MakeHotChunkRequest();
  // The same, with a new random seed.
  v1::GetChunkRequest MakeNewSeedRequest();
  // The next block in a row-major scan of a world with a random seed, which no
  // earlier run can have cached. A new seed is drawn when the scan ends.
  v1::GetChunksRequest MakeColdBlockRequest();

  // The 128x128 chunks around the spawn: enough that edits in one commit rarely
  // share a chunk or a database page.
  const v1::GetChunksRequest& edited_block() const { return edited_; }
  // Edits one tile of a random chunk of that block.
  v1::EditRequest MakeEditRequest();

 private:
  void Reseed();

  const v1::World& world_;
  std::mt19937_64 random_{std::random_device()()};
  v1::GetChunksRequest hot_;
  v1::GetChunksRequest edited_;
  v1::WorldRef reseeded_;
  int64_t cold_blocks_ = 0;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_REQUEST_GENERATOR_H_
