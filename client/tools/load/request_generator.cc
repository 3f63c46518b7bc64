#include "client/tools/load/request_generator.h"

#include <algorithm>
#include <string>

#include "client/cpp/areas.h"
#include "client/cpp/client.h"

namespace terrane::client {
namespace {

constexpr int64_t kBlockSide = 32;
constexpr int64_t kEditedSide = 128;

v1::GetChunksRequest MakeSpawnBlockRequest(const v1::WorldRef& ref,
                                           const v1::World& world,
                                           int64_t side) {
  v1::GetChunksRequest square =
      MakeGetChunksRequest(world, AroundSpawn(world, side * world.chunk_width(),
                                              side * world.chunk_height()));
  square.set_width(std::min(square.width(), static_cast<int32_t>(side)));
  square.set_height(std::min(square.height(), static_cast<int32_t>(side)));
  *square.mutable_world() = ref;
  return square;
}

}  // namespace

v1::EditRequest MakeRandomEdit(const v1::WorldRef& ref, const v1::World& world,
                               int32_t chunk_x, int32_t chunk_y,
                               std::mt19937_64& random) {
  const auto in_chunk = [&](int32_t chunk, int32_t side, int32_t last) {
    return std::min((chunk * side) + static_cast<int32_t>(random() % side),
                    last);
  };
  const v1::Layer& layer = world.layers(0);
  v1::EditRequest request;
  *request.mutable_world() = ref;
  request.set_request_id(GenerateRequestId());
  v1::TileEdit& tile = *request.add_tiles();
  tile.set_layer(layer.name());
  tile.set_x(in_chunk(chunk_x, world.chunk_width(), world.bounds().max_x()));
  tile.set_y(in_chunk(chunk_y, world.chunk_height(), world.bounds().max_y()));
  tile.set_tile(
      layer.tiles(static_cast<int>(random() % layer.tiles_size())).id());
  return request;
}

RequestGenerator::RequestGenerator(const v1::WorldRef& ref,
                                   const v1::World& world)
    : world_(world),
      hot_(MakeSpawnBlockRequest(ref, world, kBlockSide)),
      edited_(MakeSpawnBlockRequest(ref, world, kEditedSide)) {
  // Use the description, because `ref` may be a seed code, which fixes the
  // seed.
  reseeded_.set_recipe(world.recipe());
  reseeded_.set_recipe_text(ref.recipe_text());
  *reseeded_.mutable_settings() = world.settings();
}

v1::GetChunkRequest RequestGenerator::MakeHotChunkRequest() {
  v1::GetChunkRequest request;
  *request.mutable_world() = hot_.world();
  request.set_x(hot_.x() + static_cast<int32_t>(random_() % hot_.width()));
  request.set_y(hot_.y() + static_cast<int32_t>(random_() % hot_.height()));
  return request;
}

v1::GetChunkRequest RequestGenerator::MakeNewSeedRequest() {
  Reseed();
  v1::GetChunkRequest request = MakeHotChunkRequest();
  *request.mutable_world() = reseeded_;
  return request;
}

v1::GetChunksRequest RequestGenerator::MakeColdBlockRequest() {
  const v1::Bounds& bounds = world_.bounds();
  const int64_t width = kBlockSide * world_.chunk_width();
  const int64_t height = kBlockSide * world_.chunk_height();
  const int64_t column_count =
      ((int64_t{bounds.max_x()} - bounds.min_x()) / width) + 1;
  const int64_t row_count =
      ((int64_t{bounds.max_y()} - bounds.min_y()) / height) + 1;
  const int64_t index = cold_blocks_++ % (column_count * row_count);
  if (index == 0) Reseed();

  const int64_t x = bounds.min_x() + (index % column_count * width);
  const int64_t y = bounds.min_y() + (index / column_count * height);
  v1::GetChunksRequest request = MakeGetChunksRequest(
      world_, MakeArea(x, y, std::min(width, bounds.max_x() - x + 1),
                       std::min(height, bounds.max_y() - y + 1)));
  *request.mutable_world() = reseeded_;
  return request;
}

v1::EditRequest RequestGenerator::MakeEditRequest() {
  const auto x = static_cast<int32_t>(random_() % edited_.width());
  const auto y = static_cast<int32_t>(random_() % edited_.height());
  return MakeRandomEdit(edited_.world(), world_, edited_.x() + x,
                        edited_.y() + y, random_);
}

void RequestGenerator::Reseed() {
  reseeded_.set_seed(std::to_string(random_()));
}

}  // namespace terrane::client
