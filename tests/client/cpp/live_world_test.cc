#include "client/cpp/live_world.h"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_replace.h"
#include "client/cpp/areas.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/app/server.h"
#include "tests/client/cpp/fault_injecting_proxy.h"
#include "tests/support/temporary_directory.h"

// The example in docs/client.md.
absl::Status Play(const std::string& server, const std::string& token,
                  const std::string& world_name);

namespace terrane::client {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using testing::HasSubstr;

// Each chunk is about 700 bytes, so a view of 25 dominates the traffic.
constexpr char kRecipe[] = R"(
[[layer]]
name = "ground"
tiles.grass = { id = 0 }
tiles.rock = { id = 1, solid = true }
tiles.road = { id = 2 }

[[stage]]
name = "rocks"
kind = "scatter"
chance = 0.3
items = [{ tile = "rock" }]

[[stage]]
name = "chests"
kind = "scatter"
chance = 0.0005
items = [{ object = "chest" }]
)";
constexpr uint16_t kRoad = 2;

constexpr char kAdminToken[] = "the-admin-token-of-this-test-server";

class LiveWorldTest : public testing::Test {
 protected:
  LiveWorldTest() {
    options.server = proxy.address();
    options.world.set_name("town");
    options.chunks.on_chunk = [this](const LiveChunk&) { ++chunks_drawn; };
    options.on_state = [this](LiveState state, const absl::Status& cause) {
      if (state != LiveState::kLive) causes.push_back(cause);
    };
    std::ofstream(directory.path() / "rocks.toml") << kRecipe;
    std::ofstream(directory.path() / "gold.toml") << absl::StrReplaceAll(
        kRecipe, {{"tiles.road", "tiles.gold = { id = 300 }\ntiles.road"}});
    StartServer();
    CreateWorld("1");
  }

  void StartServer() {
    server = Server::Start({.service = {.recipes = directory.path(),
                                        .data = directory.path() / "data",
                                        .stall_seconds = 1,
                                        .admin_token = kAdminToken},
                            .grpc_address = "127.0.0.1:0"})
                 .value();
    proxy.SetTargetPort(server->grpc_port());
  }
  void StopServer() {
    proxy.SetTargetPort(0);
    server.reset();
  }
  Client MakeAdminClient() {
    return Client::Connect("127.0.0.1:" + std::to_string(server->grpc_port()),
                           kAdminToken);
  }

  void CreateWorld(const std::string& seed) {
    v1::CreateWorldRequest request;
    request.set_name(options.world.name());
    request.mutable_source()->set_recipe("rocks");
    request.mutable_source()->set_seed(seed);
    options.token =
        MakeAdminClient().CreateWorld(request).value().owner_token();
  }

  // Widens the layer to two bytes per tile.
  void UpdateRecipe() {
    v1::UpdateWorldRequest request;
    request.set_name(options.world.name());
    request.set_recipe("gold");
    ASSERT_EQ(MakeAdminClient().UpdateWorld(request).status(),
              absl::OkStatus());
  }

  v1::EditRequest MakeRoadEdit(int32_t x, int32_t y) const {
    v1::EditRequest request;
    *request.mutable_world() = options.world;
    v1::TileEdit& tile = *request.add_tiles();
    tile.set_layer("ground");
    tile.set_x(x);
    tile.set_y(y);
    tile.set_tile(kRoad);
    return request;
  }

  template <typename Condition>
  [[nodiscard]] bool PollUntil(Condition done) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!done() && std::chrono::steady_clock::now() < deadline)
      live->Poll(10ms);
    return done();
  }
  [[nodiscard]] bool PollUntilComplete() {
    return PollUntil([&] { return live->complete(); });
  }

  // Opens a new view of the origin. Returns the bytes received until it was
  // complete.
  int64_t Join() {
    live.reset();
    const int64_t before = proxy.bytes_to_clients();
    live = LiveWorld::Open(options).value();
    live->Follow(0, 0);
    EXPECT_TRUE(PollUntilComplete()) << live->status();
    ExpectEqualToServer();
    return proxy.bytes_to_clients() - before;
  }

  void ExpectEqualToServer() {
    EXPECT_FALSE(live->chunks().empty());
    const v1::World world =
        MakeAdminClient().DescribeWorld(options.world).value();
    for (const auto& [key, loaded] : live->chunks()) {
      const Region served =
          ReadRegion(MakeAdminClient(), options.world, world, loaded.area)
              .value();
      EXPECT_TRUE(loaded.layers == served.layers) << key.x << "," << key.y;
      EXPECT_EQ(SerializeObjects(loaded.objects),
                SerializeObjects(served.objects));
    }
  }

  static std::string SerializeObjects(const std::vector<v1::Object>& objects) {
    std::string bytes;
    for (const v1::Object& object : objects)
      bytes += object.SerializeAsString();
    return bytes;
  }

  std::vector<fs::path> ListCacheFiles() const {
    return {fs::directory_iterator(options.cache_folder), {}};
  }

  TemporaryDirectory directory;
  std::unique_ptr<Server> server;
  FaultInjectingProxy proxy;
  LiveOptions options;
  int chunks_drawn = 0;
  std::vector<absl::Status> causes;
  std::unique_ptr<LiveWorld> live;
};

TEST_F(LiveWorldTest, CallbacksTrackLoadedChunksAsViewsMove) {
  std::set<ChunkKey> drawn;
  int completions = 0;
  options.window_bytes = 1024;  // Stalls without acknowledgments.
  options.chunks = {
      .on_chunk = [&](const auto& chunk) { drawn.insert(chunk.key); },
      .on_unload = [&](ChunkKey key) { EXPECT_EQ(drawn.erase(key), 1); },
      .on_complete = [&] { ++completions; }};
  Join();
  EXPECT_EQ(drawn.size(), 25);
  live->Follow(63, 63);
  EXPECT_TRUE(live->complete());

  live->Follow({{-1000, -1, 0}, {INT32_MAX, INT32_MIN, 1}});
  EXPECT_FALSE(live->complete());
  ASSERT_TRUE(PollUntilComplete());
  EXPECT_EQ(completions, 2);
  EXPECT_EQ(drawn.size(), 1 + 4);
  EXPECT_TRUE(drawn.contains({-16, -1}));
  EXPECT_TRUE(live->TileAt(0, -1000, -1).has_value());
  EXPECT_EQ(live->TileAt(0, 0, 0), std::nullopt);
  EXPECT_EQ(live->TileAt(1, -1000, -1), std::nullopt);
  ExpectEqualToServer();
}

TEST_F(LiveWorldTest, PollingWithoutWaitingIsEnough) {
  live = LiveWorld::Open(options).value();
  live->Follow(0, 0);
  for (int frame = 0; frame < 3000 && !live->complete(); ++frame) {
    live->Poll();
    std::this_thread::sleep_for(5ms);
  }
  EXPECT_EQ(chunks_drawn, 25);
}

TEST_F(LiveWorldTest, EditsApplyInOrderAndArriveAsPatches) {
  int patches = 0;
  options.chunks.on_change = [&](const auto&, const auto&) { ++patches; };
  Join();
  std::vector<absl::StatusCode> results;
  const auto record_result = [&](const auto& result) {
    results.push_back(result.status().code());
  };
  v1::EditRequest conflicting = MakeRoadEdit(-1, 5);
  conflicting.mutable_tiles(0)->set_expect(live->TileAt(0, -1, 5).value());
  v1::EditRequest chest;
  chest.add_objects()->set_kind("chest");
  *chest.mutable_objects(0)->mutable_area() = MakeArea(-1, -1, 2, 2);
  ASSERT_TRUE(live->SetTile(0, -1, 5, kRoad, record_result).ok());
  ASSERT_TRUE(live->Edit(conflicting, record_result).ok());
  ASSERT_TRUE(live->Edit(chest, record_result).ok());
  EXPECT_THAT(live->SetTile(1, 0, 0, kRoad).ToString(),
              HasSubstr("layer is 1"));

  ASSERT_TRUE(PollUntil([&] { return results.size() == 3 && patches == 5; }));
  using enum absl::StatusCode;
  EXPECT_THAT(results, testing::ElementsAre(kOk, kAborted, kOk));
  EXPECT_EQ(live->TileAt(0, -1, 5), kRoad);
  const v1::Area area = MakeArea(-100, -90, 200, 150);
  EXPECT_EQ(SerializeObjects(live->ObjectsIn(area)),
            SerializeObjects(ReadRegion(MakeAdminClient(), options.world,
                                        live->world(), area)
                                 ->objects));
  ExpectEqualToServer();
}

TEST_F(LiveWorldTest, ResumesFromItsHashesAfterTheServerRestarts) {
  const int64_t full = Join();
  StopServer();
  ASSERT_TRUE(PollUntil([&] { return causes.size() >= 3; }));
  EXPECT_EQ(live->state(), LiveState::kConnecting);
  EXPECT_EQ(live->chunks().size(), 25);
  ASSERT_TRUE(live->SetTile(0, 1, 1, kRoad).ok());

  const int64_t before = proxy.bytes_to_clients();
  StartServer();
  ASSERT_TRUE(MakeAdminClient().Edit(MakeRoadEdit(-70, -70)).ok());
  ASSERT_TRUE(PollUntil(
      [&] { return live->complete() && live->TileAt(0, 1, 1) == kRoad; }));
  EXPECT_EQ(live->TileAt(0, -70, -70), kRoad);
  EXPECT_LE(chunks_drawn, 25 + 2);
  EXPECT_LT(proxy.bytes_to_clients() - before, full / 3);
  ExpectEqualToServer();
}

TEST_F(LiveWorldTest, IdleTimeoutReconnectsAndAppliesTheEditOnce) {
  options.heartbeat_seconds = 1;
  Join();
  proxy.DropResponses();
  uint64_t revision = 0;
  ASSERT_TRUE(live->SetTile(0, 1, 1, kRoad,
                            [&](const auto& result) {
                              revision = result.value().revision();
                            })
                  .ok());
  ASSERT_TRUE(PollUntil([&] { return revision > 0 && live->complete(); }));
  ASSERT_EQ(causes.size(), 1);
  EXPECT_THAT(causes[0].ToString(), HasSubstr("nothing for 3 seconds"));
  EXPECT_EQ(MakeAdminClient().Edit(MakeRoadEdit(2, 2))->revision(), 2);
  EXPECT_EQ(live->TileAt(0, 1, 1), kRoad);
}

TEST_F(LiveWorldTest, HeartbeatsKeepAnIdleConnectionOpen) {
  options.heartbeat_seconds = 1;
  Join();
  const auto end = std::chrono::steady_clock::now() + 4s;
  ASSERT_TRUE(
      PollUntil([&] { return std::chrono::steady_clock::now() > end; }));
  EXPECT_EQ(proxy.connections(), 1);
}

TEST_F(LiveWorldTest, ReconnectsAfterAStallTimeout) {
  options.heartbeat_seconds = 1;
  options.window_bytes = 1024;
  Join();
  // A chunk that fills the flow control window blocks heartbeats.
  v1::EditRequest large = MakeRoadEdit(5000, 5000);
  v1::ObjectEdit& chest = *large.add_objects();
  chest.set_kind("chest");
  *chest.mutable_area() = MakeArea(4872, 4872, 256, 256);
  chest.set_data(std::string(1024, 'x'));
  ASSERT_TRUE(MakeAdminClient().Edit(large).ok());
  live->Follow(5000, 5000);
  ASSERT_TRUE(PollUntil([&] { return live->TileAt(0, 5000, 5000) == kRoad; }));
  std::this_thread::sleep_for(5s);
  ASSERT_TRUE(PollUntilComplete()) << live->status();
  EXPECT_EQ(proxy.connections(), 2);
  EXPECT_EQ(live->chunks().size(), 25);
  ExpectEqualToServer();
}

TEST_F(LiveWorldTest, FollowsANewerRecipe) {
  options.cache_folder = directory.path() / "cache";
  int bytes_per_tile = 0;
  options.on_world = [&](const v1::World& world) {
    bytes_per_tile = world.layers(0).bytes_per_tile();
  };
  Join();
  UpdateRecipe();
  ASSERT_TRUE(live->SetTile(0, 1, 1, 300).ok());
  ASSERT_TRUE(PollUntil(
      [&] { return live->complete() && live->TileAt(0, 1, 1) == 300; }));
  EXPECT_EQ(bytes_per_tile, 2);
  ExpectEqualToServer();
  Join();
}

TEST_F(LiveWorldTest, ADeletedWorldIsATerminalError) {
  Join();
  ASSERT_TRUE(MakeAdminClient().DeleteWorld("town").ok());
  absl::Status edited;
  ASSERT_TRUE(live->Edit(MakeRoadEdit(0, 0),
                         [&](const auto& result) { edited = result.status(); })
                  .ok());
  ASSERT_TRUE(PollUntil([&] { return live->state() == LiveState::kFailed; }));
  EXPECT_THAT(causes, testing::ElementsAre(live->status()));
  EXPECT_FALSE(edited.ok());
  EXPECT_EQ(live->Edit(MakeRoadEdit(0, 0)), live->status());
  EXPECT_FALSE(LiveWorld::Open(options).ok());
}

TEST_F(LiveWorldTest, ErrorsNameTheInvalidInput) {
  Join();
  for (size_t i = 0; i < LiveWorld::kMaxPendingEdits; ++i)
    ASSERT_TRUE(live->Edit(MakeRoadEdit(0, 0)).ok());
  EXPECT_TRUE(absl::IsUnavailable(live->Edit(MakeRoadEdit(0, 0))));
  live->Follow(0, 0, UINT32_MAX);
  ASSERT_TRUE(PollUntil([&] { return live->state() == LiveState::kFailed; }));
  EXPECT_THAT(live->status().ToString(), HasSubstr("radius"));

  options.cache_folder = directory.path() / "file";
  std::ofstream(options.cache_folder) << "not a directory";
  EXPECT_THAT(LiveWorld::Open(options).status().ToString(),
              HasSubstr("cannot use cache_folder"));
  options.cache_folder.clear();
  StopServer();
  EXPECT_TRUE(absl::IsUnavailable(LiveWorld::Open(options).status()));
}

TEST_F(LiveWorldTest, DiskCacheSavesDownloadsAndNeverServesStaleChunks) {
  options.cache_folder = directory.path() / "cache";
  const int64_t full = Join();
  ASSERT_TRUE(live->SetTile(0, 1, 1, kRoad).ok());
  ASSERT_TRUE(PollUntil([&] { return live->TileAt(0, 1, 1) == kRoad; }));
  ASSERT_TRUE(MakeAdminClient().Edit(MakeRoadEdit(100, 100)).ok());
  EXPECT_LT(Join(), full / 3);

  ASSERT_TRUE(MakeAdminClient().DeleteWorld("town").ok());
  CreateWorld("1");
  Join();
  EXPECT_NE(live->TileAt(0, 1, 1), kRoad);
  ASSERT_TRUE(MakeAdminClient().DeleteWorld("town").ok());
  CreateWorld("2");
  Join();
  UpdateRecipe();
  Join();
}

TEST_F(LiveWorldTest, CorruptCacheFilesAreDownloadedAgain) {
  options.cache_folder = directory.path() / "cache";
  const int64_t full = Join();
  live.reset();
  const std::vector<fs::path> files = ListCacheFiles();
  ASSERT_EQ(files.size(), 25);
  for (size_t i = 0; i < files.size(); ++i) {
    const auto offset = fs::file_size(files[i]) * i / files.size();
    if (i % 2 == 0) {
      fs::resize_file(files[i], offset);
    } else {
      std::fstream(files[i]).seekp(offset).write("oops", 4);
    }
  }
  EXPECT_GT(Join(), full * 9 / 10);
}

TEST_F(LiveWorldTest, DiskCacheRespectsItsLimitAndKeepsOtherFiles) {
  options.cache_folder = directory.path() / "cache";
  Join();
  live.reset();
  std::ofstream(options.cache_folder / "save.dat") << "the game's own";
  options.cache_bytes = 10 * 4096;
  Join();
  EXPECT_EQ(ListCacheFiles().size(), 10 + 1);
  live->Follow(9000, 9000);
  ASSERT_TRUE(PollUntilComplete());
  EXPECT_EQ(ListCacheFiles().size(), 10 + 1);
  EXPECT_TRUE(fs::exists(options.cache_folder / "save.dat"));
}

TEST_F(LiveWorldTest, DocumentedExampleAppliesItsEdit) {
  EXPECT_EQ(Play(options.server, options.token, "town"), absl::OkStatus());
  Join();
  const v1::Point spawn = live->world().spawn();
  EXPECT_EQ(live->chunks().at({0, 0}).revision, 1);
  EXPECT_EQ(live->TileAt(0, spawn.x() + 1, spawn.y()),
            live->TileAt(0, spawn.x(), spawn.y()));
}

}  // namespace
}  // namespace terrane::client
