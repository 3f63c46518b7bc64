// Prints the bottom layer of chunk 0,0 in the overworld of seed 42, offline.

#include <iostream>

#include "server/recipes/presets.h"

int main() {
  const auto plans = terrane::MakePlanCache(/*max_bytes=*/64 << 20);
  const auto world =
      terrane::FindPreset("overworld")->MakeWorld(/*seed=*/42, {}, plans);
  if (!world.ok()) return 1;

  terrane::Area area;
  world->Generate({0, 0, 64, 64}, area);
  for (int i = 0; i < 64 * 64; ++i) std::cout << int{area.tiles[i]} << "\n";
}
