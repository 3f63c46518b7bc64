// Streams a square of chunks from a server and discards them, to measure the
// server's cost for specific chunks.

#include <iostream>
#include <string>
#include <vector>

#include "client/cpp/client.h"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 7) {
    std::cerr << "usage: read_area SERVER TOKEN WORLD X Y SIDE TIMES\n"
                 "An empty WORLD is the unsaved overworld of seed 1.\n";
    return 2;
  }
  terrane::v1::GetChunksRequest request;
  request.mutable_world()->set_name(arguments[2]);
  if (arguments[2].empty()) request.mutable_world()->set_seed("1");
  request.set_x(std::stoi(arguments[3]));
  request.set_y(std::stoi(arguments[4]));
  request.set_width(std::stoi(arguments[5]));
  request.set_height(request.width());
  const auto client =
      terrane::client::Client::Connect(arguments[0], arguments[1]);
  absl::Status status;
  for (int left = std::stoi(arguments[6]); left > 0 && status.ok(); --left) {
    status =
        client.GetChunks(request, [](const auto&) { return absl::OkStatus(); });
  }
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
