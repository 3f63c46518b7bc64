#include "server/service/service.h"

#include <ctime>
#include <deque>
#include <memory>
#include <random>
#include <semaphore>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/rpc/metrics_snapshot.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/limits.h"
#include "server/store/sqlite/sqlite_store.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/saved_world_messages.pb.h"
#include "terrane/v1/watch_messages.pb.h"
#include "tests/server/service/instrumented_store.h"
#include "tests/server/service/local_call.h"
#include "tests/support/temporary_directory.h"

namespace terrane {
namespace {

using ::testing::HasSubstr;
using Kind = Stream::PullResult::Kind;

template <typename Request>
Request MakeRequest(int x, int y) {
  Request request;
  request.mutable_world()->set_seed("1");
  request.set_x(x);
  request.set_y(y);
  return request;
}

v1::GetChunksRequest MakeRectangleRequest(int x, int y, int width, int height) {
  auto request = MakeRequest<v1::GetChunksRequest>(x, y);
  request.set_width(width);
  request.set_height(height);
  return request;
}

// Returns the concatenated messages, which parse as one message with all their
// chunks.
std::string ReadAll(LocalCall& call) {
  std::string bytes;
  while (true) {
    const Stream::PullResult result = call.Read();
    EXPECT_TRUE(result.status.ok()) << result.status;
    bytes += result.message;
    if (result.kind != Kind::kMessage) return bytes;
  }
}

std::string ReadChunksIndividually(const Service& service,
                                   const v1::GetChunksRequest& chunks) {
  std::string bytes;
  for (int y = 0; y < chunks.height(); ++y) {
    for (int x = 0; x < chunks.width(); ++x) {
      LocalCall call(
          service, "GetChunk",
          MakeRequest<v1::GetChunkRequest>(chunks.x() + x, chunks.y() + y));
      bytes += ReadAll(call);
    }
  }
  return bytes;
}

TEST(Service, ConcurrentStreamsThroughASmallCacheEqualSingleChunks) {
  const auto service = Service::Create({.cache_mb = 1, .threads = 4}).value();
  const auto reference = Service::Create({.threads = 1}).value();
  std::vector<std::jthread> readers(4);
  for (unsigned seed = 0; auto& reader : readers) {
    reader = std::jthread([&, rng = std::mt19937(seed++)]() mutable {
      const auto random_below = [&](int limit) {
        return static_cast<int>(rng() % limit);
      };
      for (int i = 0; i < 12; ++i) {
        const auto request =
            MakeRectangleRequest(-random_below(30), -random_below(30),
                                 1 + random_below(30), 1 + random_below(30));
        LocalCall abandoned(*service, "GetChunks", request);
        abandoned.Poll();
        LocalCall call(*service, "GetChunks", request);
        ASSERT_TRUE(ReadAll(call) ==
                    ReadChunksIndividually(*reference, request));
      }
    });
  }
}

TEST(Service, CachedChunksNeedNoWorker) {
  const auto service = Service::Create({}).value();
  LocalCall uncached(*service, "GetChunks", MakeRectangleRequest(0, 0, 3, 3));
  const std::string bytes = ReadAll(uncached);
  EXPECT_EQ(LocalCall(*service, "GetChunks", MakeRectangleRequest(0, 0, 3, 3))
                .Poll()
                .message,
            bytes);
  EXPECT_EQ(
      LocalCall(*service, "GetChunk", MakeRequest<v1::GetChunkRequest>(1, 1))
          .Poll()
          .kind,
      Kind::kLastMessage);
}

TEST(Service, GetChunkIsServedDuringALargeRender) {
  const auto service = Service::Create({.threads = 1}).value();
  v1::RenderMapRequest request;
  request.mutable_world()->set_seed("1");
  request.mutable_area()->set_width(16384);
  request.mutable_area()->set_height(16384);
  request.set_tiles_per_pixel(16);
  LocalCall render(*service, "RenderMap", request);
  for (int x = 0; x < 10; ++x) {
    LocalCall chunk_call(*service, "GetChunk",
                         MakeRequest<v1::GetChunkRequest>(x, 0));
    EXPECT_EQ(chunk_call.Read().kind, Kind::kLastMessage);
  }
  EXPECT_EQ(render.Poll().kind, Kind::kWait);
}

TEST(Service, PlayerIsServedBeforeBulkWorkThatWasQueuedEarlier) {
  // The only worker blocks in a store read until everything else is queued.
  const TemporaryDirectory directory;
  std::binary_semaphore worker_blocked(0);
  std::binary_semaphore resume_worker(0);
  auto store = std::make_unique<store::InstrumentedStore>(
      store::OpenSqliteStore(directory.path()).value());
  store::InstrumentedStore& instrumented = *store;
  const auto service =
      Service::Create({.threads = 1}, std::move(store)).value();
  const auto block_worker = [&] {
    // The pool charges CPU time, so use enough to fall behind another account.
    const std::clock_t start = std::clock();
    while (std::clock() - start < CLOCKS_PER_SEC / 20) {
    }
    worker_blocked.release();
    resume_worker.acquire();
  };
  const Principal admin = {.role = Principal::Role::kAdmin};
  instrumented.OnNextSnapshot(block_worker);
  LocalCall running(*service, "ListWorlds", v1::ListWorldsRequest(), admin);
  worker_blocked.acquire();

  // ListWorlds is bulk work. This call blocks the worker again when it starts.
  instrumented.OnNextSnapshot(block_worker);
  LocalCall bulk(*service, "ListWorlds", v1::ListWorldsRequest(), admin);
  v1::WatchRequest request;
  request.mutable_start()->mutable_world()->set_seed("1");
  request.mutable_look()->set_id(1);
  LocalCall player(*service, "Watch", request);
  const MetricsSnapshot metrics = service->CollectMetrics();
  EXPECT_EQ(metrics.queues.at("player").job_count, 1);
  EXPECT_EQ(metrics.queues.at("bulk").job_count, 1);

  // In FIFO order, the player's job would still be queued behind `bulk`.
  resume_worker.release();
  worker_blocked.acquire();
  EXPECT_EQ(player.Poll().kind, Kind::kMessage);
  EXPECT_EQ(bulk.Poll().kind, Kind::kWait);

  resume_worker.release();
  EXPECT_EQ(bulk.Read().kind, Kind::kLastMessage);
}

TEST(Service, StreamsAboveTheLimitAreRejectedUntilOneEnds) {
  const auto service = Service::Create({}).value();
  const auto request = MakeRectangleRequest(0, 0, 1, 1);
  LocalCall(*service, "GetChunks", request).Read();
  std::deque<LocalCall> unread;
  absl::Status rejection;
  while (rejection.ok() && std::ssize(unread) <= kMaxChunkStreams) {
    rejection =
        unread.emplace_back(*service, "GetChunks", request).Poll().status;
  }
  EXPECT_TRUE(absl::IsUnavailable(rejection));
  EXPECT_THAT(rejection.ToString(), HasSubstr("1024 GetChunks streams"));
  unread.pop_front();
  EXPECT_EQ(LocalCall(*service, "GetChunks", request).Read().kind,
            Kind::kLastMessage);
}

}  // namespace
}  // namespace terrane
