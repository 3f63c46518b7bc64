// Prints what generator.cc does, but from the server at argv[1].

#include <iostream>

#include "client/cpp/live_world.h"

int main(int /*argc*/, char** argv) {
  terrane::client::LiveOptions options = {.server = argv[1]};
  options.world.set_seed("42");
  const auto opened = terrane::client::LiveWorld::Open(options);
  if (!opened.ok()) return 1;

  terrane::client::LiveWorld& live = **opened;
  live.Follow(0, 0);
  while (!live.complete()) live.Poll(std::chrono::milliseconds(16));
  for (int i = 0; i < 64 * 64; ++i)
    std::cout << live.TileAt(0, i % 64, i / 64).value() << "\n";
}
