#include "client/cpp/client.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/areas.h"
#include "client/cpp/region.h"
#include "client/tools/load/latency_histogram.h"
#include "gtest/gtest.h"
#include "server/app/server.h"
#include "server/recipes/presets.h"

namespace terrane::client {
namespace {

class ClientTest : public testing::Test {
 protected:
  ClientTest() { ref.set_seed("42"); }

  std::unique_ptr<Server> server =
      Server::Start({.grpc_address = "127.0.0.1:0"}).value();
  Client client =
      Client::Connect("127.0.0.1:" + std::to_string(server->grpc_port()));
  v1::WorldRef ref;
};

std::vector<uint8_t> EncodeTiles(const v1::World& world, const Region& region) {
  std::vector<uint8_t> bytes;
  for (int layer = 0; layer < world.layers_size(); ++layer) {
    for (const uint16_t id : region.layers[layer]) {
      bytes.push_back(id % 256);
      if (world.layers(layer).bytes_per_tile() == 2) bytes.push_back(id / 256);
    }
  }
  return bytes;
}

TEST_F(ClientTest, RegionFromChunksEqualsOneGeneratedArea) {
  const v1::World world = client.DescribeWorld(ref).value();
  const World generator = FindPreset("overworld")
                              ->MakeWorld(42, {}, MakePlanCache(1 << 24))
                              .value();
  for (const v1::Area& area :
       {AroundSpawn(world, 300, 200), MakeArea(-70, -1, 135, 66),
        MakeArea(INT32_MIN, INT32_MAX - 99, 100, 100),
        MakeArea(INT32_MAX, INT32_MIN, 1, 1)}) {
    const Region region = ReadRegion(client, ref, world, area).value();
    Area full;
    generator.Generate({area.x(), area.y(), area.width(), area.height()}, full);
    EXPECT_EQ(EncodeTiles(world, region), full.tiles);
    ASSERT_EQ(region.objects.size(), full.objects.size());
    for (size_t i = 0; i < full.objects.size(); ++i) {
      EXPECT_EQ(region.objects[i].id(), full.objects[i].id);
    }
  }
}

TEST_F(ClientTest, ErrorFromTheCallbackEndsAnEndlessStream) {
  v1::GetChunksRequest request;
  *request.mutable_world() = ref;
  request.set_width(1'000'000);
  request.set_height(1'000'000);
  int received_count = 0;
  const absl::Status status = client.GetChunks(request, [&](const v1::Chunk&) {
    return ++received_count < 100 ? absl::OkStatus()
                                  : absl::AbortedError("enough");
  });
  EXPECT_EQ(status, absl::AbortedError("enough"));
  EXPECT_EQ(received_count, 100);
}

TEST_F(ClientTest, StoppedServerIsUnavailable) {
  EXPECT_TRUE(client.CheckHealth(std::chrono::seconds(30)).ok());
  server.reset();
  EXPECT_TRUE(absl::IsUnavailable(client.DescribeWorld(ref).status()));
}

TEST(Areas, NegativeTilesAreInNegativeChunks) {
  EXPECT_EQ(ToChunkCoordinate(63, 64), 0);
  EXPECT_EQ(ToChunkCoordinate(-1, 64), -1);
  EXPECT_EQ(ToChunkCoordinate(-64, 64), -1);
  EXPECT_EQ(ToChunkCoordinate(-65, 64), -2);
}

TEST(Areas, AroundSpawnStaysInsideTheWorld) {
  v1::World world;
  world.mutable_bounds()->set_max_x(INT32_MAX);
  world.mutable_bounds()->set_max_y(2);
  world.mutable_spawn()->set_x(5);
  EXPECT_EQ(AroundSpawn(world, 80, 40).ShortDebugString(),
            MakeArea(0, 0, 80, 3).ShortDebugString());
}

TEST(LatencyHistogram, PercentilesAreWithinOnePercent) {
  LatencyHistogram latencies;
  for (int ms = 1000; ms > 0; --ms)
    latencies.Add(std::chrono::milliseconds(ms));
  EXPECT_NEAR(latencies.GetPercentileMs(50), 500, 5);
  EXPECT_NEAR(latencies.GetPercentileMs(99), 990, 10);
  EXPECT_NEAR(latencies.GetPercentileMs(100), 1000, 10);
}

}  // namespace
}  // namespace terrane::client
