#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "client/cpp/areas.h"
#include "gtest/gtest.h"
#include "server/rpc/stream.h"
#include "server/service/service.h"
#include "terrane/v1/saved_world_messages.pb.h"
#include "tests/server/convergence/random_player.h"
#include "tests/server/convergence/world_model.h"
#include "tests/support/temporary_directory.h"

namespace terrane {
namespace {

using client::ChunkKey;

constexpr int kThreadCount = 4;
constexpr int kPlayerCount = 32;
constexpr int kRoundCount = 8;
constexpr int kStepsPerRound = 250;

class ConvergenceTest : public testing::Test {
 protected:
  ConvergenceTest() {
    generated.set_seed("7");
    saved.set_name("town");
    v1::CreateWorldRequest create;
    create.set_name(saved.name());
    *create.mutable_source() = generated;
    CallMethod<v1::CreateWorldResponse>("CreateWorld", create);
    v1::DescribeWorldRequest describe;
    *describe.mutable_world() = saved;
    world = CallMethod<v1::DescribeWorldResponse>("DescribeWorld", describe)
                .world();
    model.emplace(world, [this](ChunkKey key) {
      return client::DecompressChunk(world, GetChunk(generated, key)).value();
    });
  }

  template <typename Response>
  Response CallMethod(const std::string& method,
                      const google::protobuf::Message& request) {
    const Stream::PullResult result =
        LocalCall(*service, method, request, kAdminPrincipal).Read();
    EXPECT_EQ(result.status, absl::OkStatus()) << method;
    Response response;
    response.ParseFromString(result.message);
    return response;
  }

  v1::Chunk GetChunk(const v1::WorldRef& ref, ChunkKey key) {
    v1::GetChunkRequest request;
    *request.mutable_world() = ref;
    request.set_x(key.x);
    request.set_y(key.y);
    return CallMethod<v1::GetChunkResponse>("GetChunk", request).chunk();
  }

  void RunRound() {
    std::vector<std::jthread> threads;
    threads.reserve(kThreadCount);
    for (int first = 0; first < kThreadCount; ++first) {
      threads.emplace_back([this, first] {
        for (int step = 0; step < kStepsPerRound && !HasFailure(); ++step) {
          for (int i = first; i < kPlayerCount; i += kThreadCount)
            players[i].PerformRandomAction();
          // Lets the server keep up on a machine with few cores.
          std::this_thread::sleep_for(std::chrono::microseconds(500));
        }
      });
    }
  }

  // Exchanges messages until every player satisfies `check`.
  template <typename Check>
  bool ExchangeUntil(Check check) {
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (!std::ranges::all_of(players, check)) {
      if (HasFailure() || std::chrono::steady_clock::now() > deadline)
        return false;
      for (RandomPlayer& player : players) player.ExchangePending();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
  }

  // Replays the accepted edits on the model. Every chunk that a player observed
  // must then equal the model's chunk at that revision.
  void VerifyEventLogs() {
    std::vector<RandomPlayer::EventLog> event_logs;
    decltype(RandomPlayer::EventLog::accepted) edits;
    for (RandomPlayer& player : players) {
      const auto& event_log = event_logs.emplace_back(player.ConsumeEventLog());
      edits.insert(edits.end(), event_log.accepted.begin(),
                   event_log.accepted.end());
      for (const auto& [event, count] : event_log.counts)
        counts[event] += count;
    }
    std::ranges::sort(edits, {},
                      [](const auto& edit) { return edit.second.revision(); });
    for (const auto& [request, response] : edits)
      ASSERT_NO_FATAL_FAILURE(model->Replay(request, response));
    for (const RandomPlayer::EventLog& event_log : event_logs) {
      for (const auto& [key, revision, digest] : event_log.observations) {
        const auto& history = model->GetHistory(key);
        ASSERT_TRUE(history.contains(revision) &&
                    history.at(revision) == digest)
            << "chunk " << key.x << "," << key.y << " at revision " << revision;
      }
    }
  }

  bool HasLatestRevisions(const RandomPlayer& player) {
    return std::ranges::all_of(
        player.watch_state().chunks(), [&](const auto& loaded) {
          return loaded.second.revision ==
                 model->GetHistory(loaded.first).rbegin()->first;
        });
  }

  void ExpectEqualToModelAndServer(const RandomPlayer& player) {
    for (const auto& [key, loaded] : player.watch_state().chunks()) {
      const v1::Chunk served = GetChunk(saved, key);
      EXPECT_EQ(ComputeDigest(loaded), model->GetHistory(key).rbegin()->second);
      EXPECT_EQ(ComputeDigest(loaded),
                ComputeDigest(client::DecompressChunk(world, served).value()));
      EXPECT_EQ(loaded.hash, served.hash());
      EXPECT_EQ(loaded.revision, served.revision());
    }
  }

  // The player must have every chunk of its views, and none more than one chunk
  // outside them.
  void ExpectChunksMatchViews(const RandomPlayer& player) {
    const auto& loaded = player.watch_state().chunks();
    std::set<ChunkKey> allowed;
    for (const client::Focus& focus : player.focuses()) {
      const int32_t x = client::ToChunkCoordinate(focus.x, world.chunk_width());
      const int32_t y =
          client::ToChunkCoordinate(focus.y, world.chunk_height());
      const int32_t radius = static_cast<int32_t>(focus.radius) + 1;
      for (int32_t dy = -radius; dy <= radius; ++dy) {
        for (int32_t dx = -radius; dx <= radius; ++dx) {
          allowed.insert({x + dx, y + dy});
          const bool in_margin = std::max(std::abs(dx), std::abs(dy)) == radius;
          EXPECT_TRUE(in_margin || loaded.contains({x + dx, y + dy}));
        }
      }
    }
    for (const auto& [key, chunk] : loaded) EXPECT_TRUE(allowed.contains(key));
  }

  TemporaryDirectory directory;
  std::unique_ptr<Service> service =
      Service::Create(
          {.data = directory.path() / "data", .cache_mb = 1, .threads = 3})
          .value();
  v1::WorldRef generated;
  v1::WorldRef saved;
  v1::World world;
  std::optional<WorldModel> model;
  std::deque<RandomPlayer> players;
  std::map<std::string, int> counts;
};

TEST_F(ConvergenceTest, EveryPlayerConvergesToTheModelAndToGetChunk) {
  // 0, unless --gtest_random_seed gives another.
  const uint64_t seed = GTEST_FLAG_GET(random_seed);
  for (int i = 0; i < kPlayerCount; ++i) {
    players.emplace_back(*service, saved, world,
                         i % 3 == 0 ? directory.path() / std::to_string(i) : "",
                         (seed * kPlayerCount) + i);
  }
  for (int round = 0; round < kRoundCount && !HasFailure(); ++round) {
    SCOPED_TRACE("round " + std::to_string(round));
    RunRound();
    ASSERT_TRUE(ExchangeUntil(&RandomPlayer::IsIdle));
    ASSERT_NO_FATAL_FAILURE(VerifyEventLogs());
    EXPECT_TRUE(ExchangeUntil([&](const RandomPlayer& player) {
      return HasLatestRevisions(player);
    }));
    for (const RandomPlayer& player : players) {
      ExpectEqualToModelAndServer(player);
      ExpectChunksMatchViews(player);
    }
  }
  for (const char* event :
       {"accepted edit", "rejected edit", "retried edit",
        "edit of a generated object", "edit of an edited object", "patch",
        "replaced chunk", "known chunk", "stall", "teleport", "connection"}) {
    RecordProperty(event, counts[event]);
    EXPECT_GT(counts[event], 0) << event;
  }
}

}  // namespace
}  // namespace terrane
