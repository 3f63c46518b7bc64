// Creates two overworlds with seed 1 in the data directory that the argument
// names: "empty", and "big", in which every chunk from -500,-500 to 499,499 is
// edited.

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/chunks/encoded_chunk.h"
#include "server/recipes/presets.h"
#include "server/service/worlds/stored_chunk.h"
#include "server/store/sqlite/sqlite_store.h"
#include "terrane/v1/chunk_messages.pb.h"

namespace terrane {
namespace {

constexpr int32_t kHalfSide = 500;
// Generating a million chunks would take 30 s, so one block of chunks is
// repeated.
constexpr int32_t kBlockSide = 32;

absl::Status StoreEditedChunks(const World& world,
                               store::Transaction& transaction,
                               store::WorldRow& row) {
  std::vector<v1::Chunk> block;
  for (int i = 0; i < kBlockSide * kBlockSide; ++i) {
    const Point position = {i / kBlockSide, i % kBlockSide};
    const auto generated =
        GenerateChunk(world, position, v1::ENCODING_ZSTD).value();
    v1::GetChunkResponse response;
    response.ParseFromString(generated->serialized);
    block.push_back(response.chunk());
    block.back().clear_objects();
  }
  for (int32_t x = -kHalfSide; x < kHalfSide; ++x) {
    for (int32_t y = -kHalfSide; y < kHalfSide; ++y) {
      v1::Chunk chunk =
          block[((x & (kBlockSide - 1)) * kBlockSide) + (y & (kBlockSide - 1))];
      chunk.set_x(x);
      chunk.set_y(y);
      chunk.set_revision(++row.revision);
      const store::ChunkRow stored = {
          {x, y},
          row.revision,
          EncodeStoredChunk(world.description(),
                            *SerializeChunk(std::move(chunk)))};
      AddChunkToTotals(stored, row);
      TERRANE_RETURN_IF_ERROR(transaction.PutChunk(row.id, stored));
    }
  }
  return absl::OkStatus();
}

absl::Status CreateWorlds(const char* data_directory) {
  const auto recipe = FindPreset(kDefaultRecipe);
  TERRANE_ASSIGN_OR_RETURN(const World world,
                           recipe->MakeWorld(1, {}, MakePlanCache(64 << 20)));
  stored::Definition definition;
  definition.set_recipe_name(recipe->name());
  definition.set_recipe_text(recipe->text());
  definition.set_seed(1);
  definition.set_seed_text("1");

  TERRANE_ASSIGN_OR_RETURN(const auto store,
                           store::OpenSqliteStore(data_directory));
  TERRANE_ASSIGN_OR_RETURN(const auto transaction, store->BeginTransaction());
  store::WorldRow big = {.id = UINT64_MAX / 3, .name = "big"};
  TERRANE_RETURN_IF_ERROR(StoreEditedChunks(world, *transaction, big));
  for (const store::WorldRow& row : {big, {.id = 1, .name = "empty"}}) {
    TERRANE_RETURN_IF_ERROR(transaction->PutWorld(row));
    TERRANE_RETURN_IF_ERROR(
        transaction->PutDefinition(row.id, definition.SerializeAsString()));
  }
  return transaction->Commit();
}

}  // namespace
}  // namespace terrane

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2
          ? terrane::CreateWorlds(argv[1])
          : absl::InvalidArgumentError("usage: large_world DATA_DIRECTORY");
  if (!status.ok()) std::println(stderr, "{}", status);
  return status.ok() ? 0 : 1;
}
