#include "tests/bench/isolation_bench/probes.h"

#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "client/cpp/client.h"
#include "client/tools/load/latency_histogram.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"
#include "tests/bench/isolation_bench/watch_call.h"

namespace terrane::bench {
namespace {

using client::Client;
using Operation = std::function<absl::Status()>;

constexpr uint32_t kPlayerRadius = 2;

struct Probe {
  std::string name;
  std::chrono::milliseconds interval;
  Operation operation;
  client::LatencyHistogram latencies;
  int error_count = 0;
  absl::Status first_error;
};

// Moves one chunk into ungenerated terrain.
Operation MakeStep(const Client& client, const v1::WorldRef& world) {
  return
      [client, world, call = std::make_shared<WatchCall>(client),
       x = DrawCoordinate(), y = DrawCoordinate(), started = false]() mutable {
        v1::WatchRequest request;
        if (!std::exchange(started, true))
          *request.mutable_start()->mutable_world() = world;
        AddView(++x, y, kPlayerRadius, request);
        return call->Look(request);
      };
}

// Connects, describes the world, and loads a view of ungenerated terrain.
Operation MakeJoin(const std::string& address, const std::string& token,
                   const v1::WorldRef& world) {
  return [=] {
    const Client client = Client::Connect(address, token);
    grpc::ClientContext context;
    client.Authorize(context);
    v1::DescribeWorldRequest describe;
    *describe.mutable_world() = world;
    v1::DescribeWorldResponse description;
    TERRANE_RETURN_IF_ERROR(client::FromGrpcStatus(
        v1::ChunkService::NewStub(client.channel())
            ->DescribeWorld(&context, describe, &description)));
    v1::WatchRequest request;
    *request.mutable_start()->mutable_world() = world;
    AddView(DrawCoordinate(), DrawCoordinate(), kPlayerRadius, request);
    return WatchCall(client).Look(request);
  };
}

// The stubs are used directly, because Client would retry a rejection.
Operation MakeEdit(const Client& client, const v1::WorldRef& world) {
  return [client, world] {
    v1::EditRequest request;
    *request.mutable_world() = world;
    request.set_request_id(client::GenerateRequestId());
    v1::TileEdit& tile = *request.add_tiles();
    tile.set_layer("ground");
    tile.set_x(DrawCoordinate() % 256);
    grpc::ClientContext context;
    client.Authorize(context);
    v1::EditResponse response;
    return client::FromGrpcStatus(v1::ChunkService::NewStub(client.channel())
                                      ->Edit(&context, request, &response));
  };
}

Operation MakeGetChunk(const Client& client, const v1::WorldRef& world) {
  return [client, world] {
    v1::GetChunkRequest request;
    *request.mutable_world() = world;
    request.set_x(DrawCoordinate());
    grpc::ClientContext context;
    v1::GetChunkResponse response;
    return client::FromGrpcStatus(v1::ChunkService::NewStub(client.channel())
                                      ->GetChunk(&context, request, &response));
  };
}

Operation MakeAdminCalls(const Client& client, const std::string& world_name) {
  return [client, world_name] {
    TERRANE_RETURN_IF_ERROR(client.CheckHealth(std::chrono::seconds(30)));
    TERRANE_RETURN_IF_ERROR(client.ListWorlds({}).status());
    return client.BackupWorld(
        world_name, [](std::string_view) { return absl::OkStatus(); });
  };
}

// Returns an operation that several players perform in turn, so that each
// connection has the load of one player.
Operation RotatePlayers(const std::function<Operation()>& make_player) {
  constexpr size_t kPlayerCount = 24;
  std::vector<Operation> players(kPlayerCount);
  for (Operation& player : players) {
    player = make_player();
    player().IgnoreError();  // Connects. An error would recur when measured.
  }
  return [players, turn = size_t{0}]() mutable {
    return players[turn++ % kPlayerCount]();
  };
}

// Each latency runs from the scheduled time, so a stall delays many samples.
void RunProbe(Probe& probe, std::chrono::seconds duration) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (auto due = start + probe.interval; due < start + duration;
       due += probe.interval) {
    std::this_thread::sleep_until(due);
    const absl::Status status = probe.operation();
    probe.latencies.Add(Clock::now() - due);
    probe.error_count += status.ok() ? 0 : 1;
    probe.first_error.Update(status);
  }
}

}  // namespace

void RunProbes(const Target& target, std::chrono::seconds duration) {
  const auto connect = [&](const std::string& token) {
    return Client::Connect(target.grpc_address, token);
  };
  const v1::WorldRef unsaved = MakeWorld("players");
  const v1::WorldRef saved = target.GetSavedWorld();
  const std::string& token = target.editor_token;
  // The intervals are coprime, so that the probes do not stay in phase.
  using std::chrono::milliseconds;
  std::vector<Probe> probes = {
      {"step", milliseconds(29),
       RotatePlayers([&] { return MakeStep(connect(""), unsaved); })},
      {"join", milliseconds(97), MakeJoin(target.grpc_address, "", unsaved)},
      {"get_chunk", milliseconds(31),
       RotatePlayers([&] { return MakeGetChunk(connect(""), unsaved); })},
      {"token_step", milliseconds(37),
       RotatePlayers([&] { return MakeStep(connect(token), saved); })},
      {"token_join", milliseconds(101),
       MakeJoin(target.grpc_address, token, saved)},
      {"token_edit", milliseconds(41),
       RotatePlayers([&] { return MakeEdit(connect(token), saved); })},
      {"admin", milliseconds(103),
       MakeAdminCalls(connect(target.admin_token), target.world_name)}};
  for (Probe& probe : probes) probe.first_error = probe.operation();
  std::cout << "ready\n" << std::flush;
  std::cin.get();
  {
    std::vector<std::jthread> threads;
    threads.reserve(probes.size());
    for (Probe& probe : probes)
      threads.emplace_back(RunProbe, std::ref(probe), duration);
  }
  for (const Probe& probe : probes) {
    std::cout << Format("{} {} {} {} {} {}\n", probe.name,
                        probe.latencies.count(), probe.error_count,
                        probe.latencies.GetPercentileMs(50),
                        probe.latencies.GetPercentileMs(99), probe.first_error);
  }
}

}  // namespace terrane::bench
