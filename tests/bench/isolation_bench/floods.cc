#include "tests/bench/isolation_bench/floods.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket.hpp>
#include <chrono>
#include <thread>
#include <vector>

#include "client/cpp/client.h"
#include "common/check.h"
#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"
#include "tests/bench/isolation_bench/watch_call.h"

namespace terrane::bench {
namespace {

using boost::asio::ip::tcp;
using client::Client;
using Stub = v1::ChunkService::Stub;
using WebSocket = boost::beast::websocket::stream<tcp::socket>;

constexpr uint32_t kLargestRadius = 32;

// Runs `action` in a loop on each of `count` threads. It returns false after a
// failure, which is followed by a delay that keeps this process from spinning.
void Repeat(int count, const std::function<bool()>& action) {
  for (int i = 0; i < count; ++i) {
    std::thread([action] {
      while (true) {
        if (!action())
          std::this_thread::sleep_for(std::chrono::milliseconds(200));
      }
    }).detach();
  }
}

// Repeats a unary call, with up to `count` in flight on one connection.
template <typename Request, typename Response, typename MakeRequest>
void RepeatCall(const Client& client, int count,
                grpc::Status (Stub::*method)(grpc::ClientContext*,
                                             const Request&, Response*),
                const MakeRequest& make_request,
                std::chrono::seconds timeout = std::chrono::hours(1)) {
  Repeat(count, [=, stub = std::shared_ptr(
                        v1::ChunkService::NewStub(client.channel()))] {
    grpc::ClientContext context;
    client.Authorize(context);
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    Response response;
    return std::invoke(method, *stub, &context, make_request(), &response).ok();
  });
}

template <typename Request>
Request MakeRequestFor(const v1::WorldRef& world) {
  Request request;
  *request.mutable_world() = world;
  return request;
}

// A new seed whose first chunk needs the longest spawn search.
v1::WorldRef DrawCostlyWorld() {
  v1::WorldRef world = MakeWorld(std::to_string(DrawCoordinate()));
  world.mutable_settings()->insert(
      {{"frequency", "0.0002"}, {"sea_level", "0.7"}});
  return world;
}

v1::WatchRequest MakeWatch(const v1::WorldRef& world, int32_t x,
                           uint32_t radius, int view_count = 1) {
  v1::WatchRequest request;
  *request.mutable_start()->mutable_world() = world;
  for (int i = 0; i < view_count; ++i) AddView(x, i * 100, radius, request);
  return request;
}

void HoldWatchCalls(const Target& target, int count,
                    const v1::WatchRequest& request) {
  Repeat(count, [request, client = Client::Connect(target.grpc_address)] {
    WatchCall call(client);
    call.Send(request);
    while (call.Read()) {
    }
    return false;
  });
}

tcp::socket OpenSocket(const std::string& address) {
  static boost::asio::io_context context;
  const size_t colon = address.rfind(':');
  tcp::socket socket(context);
  boost::asio::connect(
      socket, tcp::resolver(context).resolve(address.substr(0, colon),
                                             address.substr(colon + 1)));
  return socket;
}

// Calls `use` with a WebSocket that has sent a new request, repeatedly.
void RepeatWebSockets(const Target& target, int count,
                      const std::function<v1::WatchRequest()>& make_request,
                      const std::function<void(WebSocket&)>& use) {
  Repeat(count, [=] {
    try {
      WebSocket socket(OpenSocket(target.http_address));
      socket.handshake(target.http_address, "/terrane.v1.ChunkService/Watch");
      socket.binary(true);
      socket.write(boost::asio::buffer(make_request().SerializeAsString()));
      use(socket);
      return true;
    } catch (const boost::system::system_error&) {
      return false;
    }
  });
}

void FloodWatchSeeds(const Target& target) {
  Repeat(1000, [client = Client::Connect(target.grpc_address)] {
    return WatchCall(client).Look(MakeWatch(DrawCostlyWorld(), 0, 2)).ok();
  });
}

void FloodWebSocketSeeds(const Target& target) {
  RepeatWebSockets(
      target, 200, [] { return MakeWatch(DrawCostlyWorld(), 0, 2); },
      [](WebSocket& socket) {
        boost::beast::flat_buffer buffer;
        socket.read(buffer);
      });
}

void FloodStalledWebSockets(const Target& target) {
  RepeatWebSockets(
      target, 200,
      [] {
        v1::WatchRequest request =
            MakeWatch(MakeWorld("1"), DrawCoordinate(), 16);
        request.mutable_start()->set_encoding(v1::ENCODING_NONE);
        return request;
      },
      [](WebSocket&) { std::this_thread::sleep_for(std::chrono::minutes(1)); });
}

void FloodIslandViews(const Target& target) {
  v1::WorldRef island = MakeWorld("1");
  island.set_recipe("island");
  HoldWatchCalls(target, 200, MakeWatch(island, 0, kLargestRadius, 3));
}

// These views are real, and together exceed the quota.
void FloodLargeViews(const Target& target) {
  v1::WatchRequest request = MakeWatch(MakeWorld("1"), 0, kLargestRadius, 3);
  request.mutable_start()->set_window_bytes(1024);
  HoldWatchCalls(target, 200, request);
}

void FloodTeleports(const Target& target) {
  Repeat(16, [target] {
    const Client client = Client::Connect(target.grpc_address);
    WatchCall call(client);
    call.Send(MakeWatch(MakeWorld("1"), DrawCoordinate(), kLargestRadius));
    const std::jthread mover([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(250));
        v1::WatchRequest request;
        AddView(DrawCoordinate(), 0, kLargestRadius, request);
        call.Send(request);
      }
    });
    while (call.Read()) {
    }
    return false;
  });
}

void FloodDescribe(const Target& target, v1::WorldRef (*make_world)()) {
  RepeatCall(
      Client::Connect(target.grpc_address), 1000, &Stub::DescribeWorld,
      [=] { return MakeRequestFor<v1::DescribeWorldRequest>(make_world()); });
}

void FloodStreams(const Target& target, bool cached) {
  Repeat(900, [cached, client = Client::Connect(target.grpc_address)] {
    auto request = MakeRequestFor<v1::GetChunksRequest>(MakeWorld("1"));
    request.set_x(cached ? 0 : DrawCoordinate());
    request.set_width(32);
    request.set_height(32);
    grpc::ClientContext context;
    const auto reader = v1::ChunkService::NewStub(client.channel())
                            ->GetChunks(&context, request);
    for (v1::GetChunksResponse response; reader->Read(&response);) {
    }
    return reader->Finish().ok();
  });
}

void FloodImages(const Target& target) {
  RepeatCall(Client::Connect(target.grpc_address), 100, &Stub::RenderMap, [] {
    auto request = MakeRequestFor<v1::RenderMapRequest>(MakeWorld("1"));
    request.mutable_area()->set_width(8192);
    request.mutable_area()->set_height(8192);
    request.set_tiles_per_pixel(8);
    return request;
  });
}

void FloodSearches(const Target& target) {
  RepeatCall(Client::Connect(target.grpc_address), 300, &Stub::Locate, [] {
    auto request = MakeRequestFor<v1::LocateRequest>(MakeWorld("1"));
    request.set_kind("spawn");
    request.mutable_origin()->set_x(1 << 20);
    request.set_max_distance(10'000);
    return request;
  });
}

void FloodNestedSites(const Target& target) {
  RepeatCall(
      Client::Connect(target.grpc_address), 8, &Stub::GetChunk,
      [] {
        v1::WorldRef world = MakeWorld(std::to_string(DrawCoordinate()));
        world.set_recipe("nested_sites");
        return MakeRequestFor<v1::GetChunkRequest>(world);
      },
      std::chrono::seconds(1));
}

// Moves 30 objects of 8 KiB, each of which covers 8x8 chunks.
void FloodHeavyEdits(const Target& target) {
  constexpr int32_t kSide = 500;
  const Client client =
      Client::Connect(target.grpc_address, target.editor_token);
  const auto add_object = [](v1::EditRequest& request,
                             int32_t x) -> v1::ObjectEdit& {
    v1::ObjectEdit& object = *request.add_objects();
    object.mutable_area()->set_x(x);
    object.mutable_area()->set_width(kSide);
    object.mutable_area()->set_height(kSide);
    return object;
  };
  auto setup = MakeRequestFor<v1::EditRequest>(target.GetSavedWorld());
  for (int i = 0; i < 30; ++i) {
    v1::ObjectEdit& object = add_object(setup, 0);
    object.set_kind("house");
    object.mutable_data()->resize(8192);
    for (char& byte : *object.mutable_data())
      byte = static_cast<char>(DrawCoordinate());
  }
  const auto added = client.Edit(setup, std::chrono::minutes(1));
  TERRANE_CHECK(added.ok(), "the edit that adds the objects failed");
  RepeatCall(client, 100, &Stub::Edit, [=] {
    auto request = MakeRequestFor<v1::EditRequest>(target.GetSavedWorld());
    for (const uint64_t id : added->added_objects()) {
      v1::ObjectEdit& object = add_object(request, DrawCoordinate() & 7);
      object.set_id(id);
      object.mutable_at()->set_x(kSide / 2);
    }
    return request;
  });
}

void FloodSmallEdits(const Target& target) {
  RepeatCall(Client::Connect(target.grpc_address, target.editor_token), 500,
             &Stub::Edit, [target] {
               auto request =
                   MakeRequestFor<v1::EditRequest>(target.GetSavedWorld());
               request.set_request_id(client::GenerateRequestId());
               v1::TileEdit& tile = *request.add_tiles();
               tile.set_layer("ground");
               tile.set_x(DrawCoordinate() % 4096);
               tile.set_y(DrawCoordinate() % 4096);
               return request;
             });
}

// More connections than --max-connections, on both ports, that send nothing.
void FloodIdleConnections(const Target& target) {
  for (const std::string& address :
       {target.grpc_address, target.http_address}) {
    Repeat(1, [address] {
      constexpr int kConnectionCount = 800;
      std::vector<tcp::socket> sockets;
      sockets.reserve(kConnectionCount);
      for (int i = 0; i < kConnectionCount; ++i)
        sockets.push_back(OpenSocket(address));
      std::this_thread::sleep_for(std::chrono::minutes(1));
      return true;
    });
  }
}

}  // namespace

std::map<std::string, std::function<void(const Target&)>> GetFloods() {
  return {
      {"watch_seeds", FloodWatchSeeds},
      {"websocket_seeds", FloodWebSocketSeeds},
      {"stalled_sockets", FloodStalledWebSockets},
      {"island_views", FloodIslandViews},
      {"large_views", FloodLargeViews},
      {"teleports", FloodTeleports},
      {"describe_seeds", std::bind_back(FloodDescribe, DrawCostlyWorld)},
      {"describe_cached", std::bind_back(
                              FloodDescribe, +[] { return MakeWorld("1"); })},
      {"streams", std::bind_back(FloodStreams, false)},
      {"cached_streams", std::bind_back(FloodStreams, true)},
      {"images", FloodImages},
      {"searches", FloodSearches},
      {"nested_sites", FloodNestedSites},
      {"heavy_edits", FloodHeavyEdits},
      {"small_edits", FloodSmallEdits},
      {"idle_connections", FloodIdleConnections}};
}

}  // namespace terrane::bench
