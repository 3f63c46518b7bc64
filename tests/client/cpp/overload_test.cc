#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "client/cpp/client.h"
#include "client/cpp/live_world.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane::client {
namespace {

// Rejects, stalls or fails calls as a test directs.
class ScriptedService final : public v1::ChunkService::Service {
 public:
  std::atomic<int> overloads_left = 0;
  std::atomic<int> call_count = 0;
  std::atomic<bool> stalls = false;

 private:
  grpc::Status StartCall(grpc::ServerContext& context) {
    ++call_count;
    while (stalls && !context.IsCancelled())
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (overloads_left-- <= 0) return grpc::Status::OK;
    context.AddTrailingMetadata("grpc-retry-pushback-ms", "100");
    return {grpc::StatusCode::UNAVAILABLE, "overloaded"};
  }

  grpc::Status DescribeWorld(grpc::ServerContext* context,
                             const v1::DescribeWorldRequest* /*request*/,
                             v1::DescribeWorldResponse* response) override {
    v1::World& world = *response->mutable_world();
    world.set_chunk_width(1);
    world.set_chunk_height(1);
    world.add_layers()->set_bytes_per_tile(1);
    return StartCall(*context);
  }

  grpc::Status Edit(grpc::ServerContext* context,
                    const v1::EditRequest* /*request*/,
                    v1::EditResponse* /*response*/) override {
    return StartCall(*context);
  }

  // An overloaded call is evicted after four chunks.
  grpc::Status GetChunks(
      grpc::ServerContext* context, const v1::GetChunksRequest* request,
      grpc::ServerWriter<v1::GetChunksResponse>* writer) override {
    grpc::Status status = StartCall(*context);
    for (int i = 0;
         i < (status.ok() ? request->width() * request->height() : 4); ++i) {
      v1::GetChunksResponse response;
      v1::Chunk& chunk = *response.add_chunks();
      chunk.set_x(request->x() + (i % request->width()));
      chunk.set_y(request->y() + (i / request->width()));
      writer->Write(response);
    }
    return status;
  }

  grpc::Status Watch(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::WatchResponse, v1::WatchRequest>* stream)
      override {
    v1::WatchRequest request;
    stream->Read(&request);
    return {grpc::StatusCode::RESOURCE_EXHAUSTED, "over the work budget"};
  }
};

class OverloadTest : public testing::Test {
 protected:
  OverloadTest() {
    int port = 0;
    server = grpc::ServerBuilder()
                 .AddListeningPort("127.0.0.1:0",
                                   grpc::InsecureServerCredentials(), &port)
                 .RegisterService(&service)
                 .BuildAndStart();
    address = "127.0.0.1:" + std::to_string(port);
  }

  ScriptedService service;
  std::unique_ptr<grpc::Server> server;
  std::string address;
};

TEST_F(OverloadTest, CallsEditsAndFirstJoinsRetryAfterTheStatedDelay) {
  const Client client = Client::Connect(address);
  for (const auto& call : std::vector<std::function<absl::Status()>>{
           [&] { return client.DescribeWorld({}).status(); },
           [&] { return client.Edit({}).status(); },
           [&] { return LiveWorld::Open({.server = address}).status(); }}) {
    service.overloads_left = 2;
    service.call_count = 0;
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(call(), absl::OkStatus());
    EXPECT_EQ(service.call_count, 3);
    EXPECT_GE(std::chrono::steady_clock::now() - start,
              std::chrono::milliseconds(200));
  }
}

TEST_F(OverloadTest, AnEvictedStreamContinuesWithEachChunkOnce) {
  service.overloads_left = 2;
  v1::GetChunksRequest request;
  request.set_y(-1);
  request.set_width(3);
  request.set_height(4);
  std::vector<int> indexes;
  const absl::Status status =
      Client::Connect(address).GetChunks(request, [&](const v1::Chunk& chunk) {
        indexes.push_back(((chunk.y() + 1) * 3) + chunk.x());
        return absl::OkStatus();
      });
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(indexes, (std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
}

TEST_F(OverloadTest, TheTimeoutEndsAStalledCall) {
  constexpr std::chrono::milliseconds kTimeout(100);
  service.stalls = true;
  const Client client = Client::Connect(address);
  for (const absl::Status& status :
       {client.Edit({}, kTimeout).status(),
        client.DescribeWorld({}, kTimeout).status(),
        client.GetChunks(
            {}, [](const v1::Chunk&) { return absl::OkStatus(); }, kTimeout),
        LiveWorld::Open({.server = address, .open_timeout = kTimeout})
            .status()})
    EXPECT_TRUE(absl::IsDeadlineExceeded(status)) << status;
}

TEST_F(OverloadTest, ResourceExhaustedEndsALiveWorld) {
  const auto live = LiveWorld::Open({.server = address}).value();
  live->Follow(0, 0);
  while (live->status().ok()) live->Poll(std::chrono::milliseconds(10));
  EXPECT_EQ(live->state(), LiveState::kFailed);
}

}  // namespace
}  // namespace terrane::client
