// edit_latency EDITED WATCHED TOKEN WORLD SECONDS
//
// Sends one-tile edits of a saved world to the server EDITED, up to 200 a
// second. Prints the median, p99 and longest time, in milliseconds, from when
// each was sent until a watcher on the server WATCHED had it.

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "client/cpp/client.h"
#include "client/tools/load/latency_histogram.h"
#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kEditInterval(5);

int Run(const std::vector<std::string>& arguments) {
  const auto editor = client::Client::Connect(arguments[0], arguments[2]);
  const auto watcher = client::Client::Connect(arguments[1], arguments[2]);
  v1::WatchRequest look;
  look.mutable_start()->mutable_world()->set_name(arguments[3]);
  look.mutable_look()->add_views();
  grpc::ClientContext context;
  watcher.Authorize(context);
  const auto watch = v1::ChunkService::Stub(watcher.channel()).Watch(&context);
  v1::WatchResponse response;
  if (!watch->Write(look) || !watch->Read(&response)) return 1;

  v1::EditRequest edit;
  *edit.mutable_world() = look.start().world();
  v1::TileEdit& tile = *edit.add_tiles();
  tile.set_layer("ground");
  client::LatencyHistogram latencies;
  const auto end = Clock::now() + std::chrono::seconds(std::stoi(arguments[4]));
  for (uint64_t seen = 0; Clock::now() < end;) {
    const Clock::time_point sent = Clock::now();
    tile.set_tile(1 - tile.tile());
    const auto edited = editor.Edit(edit);
    if (!edited.ok()) {
      std::cerr << edited.status() << '\n';
      return 1;
    }
    while (seen < edited->revision()) {
      if (!watch->Read(&response)) return 1;
      for (const v1::Patch& patch : response.patches()) seen = patch.revision();
      for (const v1::Chunk& chunk : response.chunks()) seen = chunk.revision();
    }
    latencies.Add(Clock::now() - sent);
    std::this_thread::sleep_until(sent + kEditInterval);
  }
  context.TryCancel();
  for (const int percent : {50, 99, 100})
    std::cout << latencies.GetPercentileMs(percent) << '\n';
  return 0;
}

}  // namespace
}  // namespace terrane

int main(int argc, char** argv) {
  return argc == 6 ? terrane::Run({argv + 1, argv + argc}) : 2;
}
