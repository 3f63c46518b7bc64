#include "server/service/watch/view_tracker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/generator/grid/hash.h"
#include "server/service/watch/watch_response_builder.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/subscriber_registry.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane {
namespace {

// Connects a ViewTracker to a fake world and a fake client, which both store
// only revisions.
class ViewTrackerTest : public testing::Test {
 public:
  static constexpr size_t kMessageBytes = 1024;

  void MoveView(Point center, int64_t radius = 2) {
    view = Rect::FromPoint(center).Expand(radius);
    const ViewTracker::View single_view = {center, view};
    tracker.SetViews(++look_id, {&single_view, 1});
  }

  ChunkPtr ReadChunk(Point position) {
    v1::GetChunkResponse response;
    v1::Chunk& chunk = *response.mutable_chunk();
    chunk.set_x(static_cast<int32_t>(position.x));
    chunk.set_y(static_cast<int32_t>(position.y));
    chunk.set_revision(world[position]);
    chunk.set_tiles(std::string(100, 't'));
    return std::make_shared<const EncodedChunk>(
        EncodedChunk{.serialized = response.SerializeAsString(),
                     .hash = world[position] + 1,
                     .revision = world[position]});
  }

  // Commits an edit, and returns its change, which the test must report to the
  // tracker.
  ChunkChangePtr CommitEdit(Point position) {
    const uint64_t previous = std::exchange(world[position], ++revision);
    v1::Patch patch;
    patch.set_x(static_cast<int32_t>(position.x));
    patch.set_y(static_cast<int32_t>(position.y));
    patch.set_revision(revision);
    patch.set_hash(previous);  // Lets the client verify the order of patches.
    return std::make_shared<const ChunkChange>(
        ChunkChange{position, previous, revision, patch.SerializeAsString()});
  }

  // Returns false if there was nothing to send.
  bool SendResponse(bool cached = true) {
    WatchResponseBuilder builder(kMessageBytes, true);
    if (tracker.WritePatches(builder) &&
        tracker.PrepareBatch([&](Point position) {
          return cached ? ReadChunk(position) : nullptr;
        })) {
      tracker.WriteChunks(builder);
    }
    if (builder.empty()) return false;
    const std::string bytes = std::move(builder).Finish(1);
    EXPECT_LE(bytes.size(), kMessageBytes);
    v1::WatchResponse response;
    EXPECT_TRUE(response.ParseFromString(bytes));
    ApplyResponse(response);
    return true;
  }

  void ApplyResponse(const v1::WatchResponse& response) {
    patch_count += response.patches_size();
    for (const v1::Patch& patch : response.patches()) {
      EXPECT_EQ(std::exchange(client_chunks.at({patch.x(), patch.y()}),
                              patch.revision()),
                patch.hash());
    }
    for (const v1::ChunkPosition& position : response.unload())
      EXPECT_EQ(client_chunks.erase({position.x(), position.y()}), 1);
    for (const v1::Chunk& chunk : response.chunks()) {
      client_chunks[{chunk.x(), chunk.y()}] = chunk.revision();
      if (!chunk.tiles().empty()) received.push_back({chunk.x(), chunk.y()});
    }
    if (response.has_complete_look())
      completed_look_id = response.complete_look();
  }

  void SendAllAndVerify() {
    while (SendResponse()) {
    }
    EXPECT_EQ(completed_look_id, look_id);
    for (const auto& [position, client_revision] : client_chunks) {
      EXPECT_TRUE(view.Expand(1).Contains(position));
      EXPECT_EQ(client_revision, world[position]);
    }
    EXPECT_EQ(
        std::ranges::count_if(client_chunks,
                              [&](const auto& client_revision) {
                                return view.Contains(client_revision.first);
                              }),
        view.width * view.height);
  }

  ViewTracker tracker{kMessageBytes - WatchResponseBuilder::kOverheadBytes};
  std::map<Point, uint64_t> world;
  std::map<Point, uint64_t> client_chunks;
  std::vector<Point> received;
  Rect view;
  uint64_t revision = 0;
  uint32_t look_id = 0;
  uint32_t completed_look_id = 0;
  int patch_count = 0;
};

TEST_F(ViewTrackerTest, SendsNearestFirst) {
  MoveView({-5, 7}, 4);
  SendAllAndVerify();
  ASSERT_EQ(received.size(), 81);
  EXPECT_TRUE(std::ranges::is_sorted(received, {}, [](Point position) {
    return ((position.x + 5) * (position.x + 5)) +
           ((position.y - 7) * (position.y - 7));
  }));
}

TEST_F(ViewTrackerTest, OscillatingAcrossAChunkBoundaryResendsNothing) {
  for (int step = 0; step < 10; ++step) {
    MoveView({step % 2, 0});
    SendAllAndVerify();
  }
  EXPECT_EQ(received.size(), 30);
}

TEST_F(ViewTrackerTest, TeleportDiscardsThePreviousViewsWork) {
  MoveView({0, 0});
  const Point loading_position = tracker.BeginNextLoad().value();
  MoveView({100, 0});
  MoveView({200, 0});
  tracker.OnChunkLoaded(loading_position, ReadChunk(loading_position));
  EXPECT_EQ(tracker.BeginNextLoad(), (Point{200, 0}));
  SendAllAndVerify();
  EXPECT_EQ(received.size(), 25);
}

TEST_F(ViewTrackerTest, TeleportingBackSendsOnlyWhatChanged) {
  MoveView({0, 0});
  SendAllAndVerify();
  received.clear();
  MoveView({100, 0});
  tracker.OnChunkChanged(CommitEdit({1, 1}));
  MoveView({0, 0});
  SendAllAndVerify();
  EXPECT_EQ(received, (std::vector<Point>{{1, 1}}));
}

TEST_F(ViewTrackerTest, KnownChunkIsSentWithoutContentUnlessItChanged) {
  CommitEdit({1, 0});
  MoveView({0, 0}, 1);
  for (int64_t i = 0; i < 9; ++i)
    tracker.SetKnownHash({(i % 3) - 1, (i / 3) - 1}, 1);
  SendAllAndVerify();
  EXPECT_EQ(received, (std::vector<Point>{{1, 0}}));
}

TEST_F(ViewTrackerTest, SlowClientsPatchesAreReplacedByWholeChunks) {
  MoveView({0, 0});
  SendAllAndVerify();
  received.clear();
  for (int i = 0; i < 100'000; ++i)
    tracker.OnChunkChanged(CommitEdit({i % 2, 0}));
  SendAllAndVerify();
  EXPECT_LT(patch_count, 300);
  EXPECT_EQ(received.size(), 2);
}

TEST_F(ViewTrackerTest, FastMovementKeepsTheTrackedChunksBounded) {
  for (int64_t x = 0; x < 20'000; ++x) {
    MoveView({x, 0});
    if (x < 10'000) SendResponse();
  }
  int tracked_count = 0;
  tracker.ForEachChunk([&](Point) { ++tracked_count; });
  EXPECT_LE(tracked_count, 25 + 49);
}

TEST_F(ViewTrackerTest, ConvergesToTheLatestRevisionUnderAnyInterleaving) {
  HashRng rng(1);
  std::vector<ChunkChangePtr> unreported;
  std::optional<std::pair<Point, ChunkPtr>> loading;
  const auto report = [&] {
    for (const ChunkChangePtr& change : std::exchange(unreported, {}))
      tracker.OnChunkChanged(change);
  };
  MoveView({});
  for (int step = 1; step <= 60'000; ++step) {
    const int64_t action = rng.NextInRange(0, 9);
    if (action == 0)
      MoveView({rng.NextInRange(-3, 3), rng.NextInRange(-1, 1)},
               rng.NextInRange(0, 2));
    if (action >= 1 && action <= 4)
      unreported.push_back(
          CommitEdit({rng.NextInRange(-3, 3), rng.NextInRange(-1, 1)}));
    if (action == 5) report();
    if (action == 6 || action == 7) SendResponse(/*cached=*/action == 6);
    if (action >= 8 && loading) {
      tracker.OnChunkLoaded(loading->first, loading->second);
      loading.reset();
    } else if (const std::optional<Point> next =
                   action >= 8 ? tracker.BeginNextLoad() : std::nullopt) {
      loading.emplace(*next, ReadChunk(*next));
    }
    if (step % 50 == 0) {
      report();
      SendAllAndVerify();
    }
  }
  EXPECT_GT(patch_count, 1000);
}

}  // namespace
}  // namespace terrane
