#include "tests/bench/feature_bench/features.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <utility>

#include "client/cpp/areas.h"
#include "client/cpp/client.h"
#include "server/recipes/recipe.h"

namespace terrane::bench {
namespace {

uint64_t NextRandom() {
  static std::mt19937_64 rng(std::random_device{}());
  return rng();
}

// Returns up to `side` x `side` chunks at a random position in the world.
v1::Area MakeRandomArea(const v1::World& world, int64_t side) {
  const auto position = [&](int64_t min, int64_t max, int64_t chunk) {
    const int64_t chunks = std::max<int64_t>((max - min + 1) / chunk, 1);
    const int64_t count = std::min(side, chunks);
    const auto first =
        static_cast<int64_t>(NextRandom() % (chunks - count + 1));
    return std::pair(min + (first * chunk), count * chunk);
  };
  const v1::Bounds& all = world.bounds();
  const auto [x, width] =
      position(all.min_x(), all.max_x(), world.chunk_width());
  const auto [y, height] =
      position(all.min_y(), all.max_y(), world.chunk_height());
  return client::MakeArea(x, y, width, height);
}

v1::WorldRef WithRandomSeed(v1::WorldRef ref) {
  ref.set_seed(std::to_string(NextRandom()));
  return ref;
}

void Call(Transport& transport, const char* name, const v1::WorldRef& ref,
          auto request) {
  *request.mutable_world() = ref;
  transport.Call(
      *google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
          std::string("terrane.v1.ChunkService.") + name),
      request);
}

void GetChunks(Transport& transport, const v1::WorldRef& ref,
               v1::GetChunksRequest all) {
  if (all.width() * all.height() > 1) {
    Call(transport, "GetChunks", ref, std::move(all));
    return;
  }
  v1::GetChunkRequest one;
  one.set_x(all.x());
  one.set_y(all.y());
  Call(transport, "GetChunk", ref, one);
}

std::function<void()> MakeGenerateOperation(const TestWorld& test_world,
                                            int side) {
  constexpr size_t kPlanBytes = size_t{64} << 20;
  const Settings settings(test_world.ref.settings().begin(),
                          test_world.ref.settings().end());
  return [&test_world, side, settings, plans = MakePlanCache(kPlanBytes),
          recipe = Recipe::Parse("bench", test_world.recipe_text, "").value(),
          area = Area()]() mutable {
    const World world =
        recipe->MakeWorld(NextRandom(), settings, plans).value();
    const v1::Area tiles = MakeRandomArea(test_world.world, side);
    world.Generate({tiles.x(), tiles.y(), tiles.width(), tiles.height()}, area);
  };
}

std::function<void()> MakeWatchOperation(const TestWorld& test_world,
                                         int radius, bool walks,
                                         Transport& transport) {
  return [&test_world, radius, walks, &transport,
          request = v1::WatchRequest()]() mutable {
    const bool first = !request.has_look();
    request.clear_start();
    if (first) *request.mutable_start()->mutable_world() = test_world.ref;
    v1::View& view = first ? *request.mutable_look()->add_views()
                           : *request.mutable_look()->mutable_views(0);
    view.set_radius(radius);
    view.set_x(view.x() + 1);
    if (first || !walks ||
        view.x() > test_world.world.bounds().max_x() /
                       test_world.world.chunk_width()) {
      const auto position = client::MakeGetChunksRequest(
          test_world.world, MakeRandomArea(test_world.world, 1));
      view.set_x(position.x());
      view.set_y(position.y());
    }
    transport.SendLook(request);
  };
}

void Edit(const TestWorld& test_world, int tiles, Transport& transport) {
  const v1::Area area = MakeRandomArea(test_world.world, 2);
  const v1::Layer& layer = test_world.world.layers(0);
  v1::EditRequest request;
  request.set_request_id(client::GenerateRequestId());
  for (int i = 0; i < tiles; ++i) {
    v1::TileEdit& tile = *request.add_tiles();
    tile.set_layer(layer.name());
    tile.set_x(area.x() + static_cast<int32_t>(NextRandom() % area.width()));
    tile.set_y(area.y() + static_cast<int32_t>(NextRandom() % area.height()));
    tile.set_tile(layer.tiles(0).id());
  }
  Call(transport, "Edit", test_world.ref, request);
}

// Searches for the top layer's last tile, which is usually rare.
void Locate(const TestWorld& test_world, int distance, Transport& transport) {
  const v1::Area area = MakeRandomArea(test_world.world, 1);
  v1::LocateRequest request;
  const v1::Layer& top = *test_world.world.layers().rbegin();
  request.set_kind(top.name() + "." + top.tiles().rbegin()->name());
  request.mutable_origin()->set_x(area.x());
  request.mutable_origin()->set_y(area.y());
  request.set_max_distance(distance);
  Call(transport, "Locate", WithRandomSeed(test_world.ref), request);
}

void Render(const TestWorld& test_world, int side, Transport& transport) {
  v1::RenderMapRequest request;
  *request.mutable_area() = MakeRandomArea(test_world.world, side);
  Call(transport, "RenderMap", WithRandomSeed(test_world.ref), request);
}

void Backup(const TestWorld& test_world, Transport& transport) {
  v1::BackupWorldRequest request;
  request.set_name(test_world.ref.name());
  transport.Call(
      *google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
          "terrane.v1.WorldService.BackupWorld"),
      request);
}

}  // namespace

std::function<void()> MakeOperation(const std::string& name, int size,
                                    const TestWorld& test_world,
                                    Transport* transport) {
  const auto chunks = [&world = test_world.world, size] {
    return client::MakeGetChunksRequest(world, MakeRandomArea(world, size));
  };
  if (transport == nullptr) return MakeGenerateOperation(test_world, size);
  if (name == "cold")
    return [=, &test_world] {
      GetChunks(*transport, WithRandomSeed(test_world.ref), chunks());
    };
  if (name == "hot")
    return [=, &test_world, same = chunks()] {
      GetChunks(*transport, test_world.ref, same);
    };
  if (name == "walk" || name == "teleport")
    return MakeWatchOperation(test_world, size, name == "walk", *transport);
  if (name == "edit")
    return [=, &test_world] { Edit(test_world, size, *transport); };
  if (name == "locate")
    return [=, &test_world] { Locate(test_world, size, *transport); };
  if (name == "render")
    return [=, &test_world] { Render(test_world, size, *transport); };
  if (name == "backup")
    return [=, &test_world] { Backup(test_world, *transport); };
  throw std::invalid_argument("no feature is named " + name);
}

}  // namespace terrane::bench
