// Drives client::LiveWorld by the protocol in README.md.

#include <chrono>
#include <exception>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/cpp/live_world.h"
#include "google/protobuf/util/json_util.h"
#include "nlohmann/json.hpp"

namespace terrane::client {
namespace {

using Json = nlohmann::json;

constexpr std::chrono::milliseconds kFrame(10);

Json ToJsonError(const absl::Status& status) {
  return {{"error",
           absl::AsciiStrToLower(absl::StatusCodeToString(status.code()))}};
}

Json HandleOpen(const Json& command, std::unique_ptr<LiveWorld>& live) {
  LiveOptions options;
  options.server = command.at("grpc");
  options.token = command.at("token");
  if (!google::protobuf::util::JsonStringToMessage(command.at("world").dump(),
                                                   &options.world)
           .ok())
    return ToJsonError(absl::InvalidArgumentError("not a WorldRef"));
  auto opened = LiveWorld::Open(std::move(options));
  if (!opened.ok()) return ToJsonError(opened.status());
  live = *std::move(opened);
  return {{"seed", live->world().seed()}};
}

Json HandleChunk(const Json& command, LiveWorld& live) {
  const v1::World& world = live.world();
  const ChunkKey key = {command.at("x"), command.at("y")};
  live.Follow(key.x * world.chunk_width(), key.y * world.chunk_height(), 1);
  live.Poll(kFrame);
  while (!live.complete()) {
    if (live.state() == LiveState::kFailed) return ToJsonError(live.status());
    live.Poll(kFrame);
  }
  const LiveChunk& chunk = live.chunks().at(key);
  Json response = {{"objects", Json::array()}};
  for (int layer = 0; layer < world.layers_size(); ++layer)
    response["layers"][world.layers(layer).name()] = chunk.layers[layer];
  for (const v1::Object& object : chunk.objects)
    response["objects"].push_back(std::to_string(object.id()));
  return response;
}

Json HandleEdit(const Json& command, LiveWorld& live) {
  v1::EditRequest request;
  v1::TileEdit& tile = *request.add_tiles();
  tile.set_layer(command.at("layer").get<std::string>());
  tile.set_x(command.at("x"));
  tile.set_y(command.at("y"));
  tile.set_tile(command.at("tile"));
  if (command.contains("expect")) tile.set_expect(command.at("expect"));
  Json response;
  const absl::Status queued = live.Edit(request, [&](const auto& result) {
    response = result.ok()
                   ? Json{{"revision", std::to_string(result->revision())}}
                   : ToJsonError(result.status());
  });
  if (!queued.ok()) return ToJsonError(queued);
  while (live.pending_edits() > 0) live.Poll(kFrame);
  return response;
}

void Serve() {
  std::unique_ptr<LiveWorld> live;
  for (std::string line; std::getline(std::cin, line);) {
    const Json command = Json::parse(line);
    const std::string verb = command.at("do");
    if (verb == "open") {
      std::cout << HandleOpen(command, live);
    } else {
      std::cout << (verb == "chunk" ? HandleChunk : HandleEdit)(command, *live);
    }
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace terrane::client

int main() {
  try {
    terrane::client::Serve();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
