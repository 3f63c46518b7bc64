#ifndef TERRANE_TESTS_BENCH_ISOLATION_BENCH_TARGET_H_
#define TERRANE_TESTS_BENCH_ISOLATION_BENCH_TARGET_H_

#include <cstdint>
#include <random>
#include <string>

#include "terrane/v1/watch_messages.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::bench {

// The server under test, and a saved world of `overworld` on it.
struct Target {
  v1::WorldRef GetSavedWorld() const {
    v1::WorldRef world;
    world.set_name(world_name);
    return world;
  }

  std::string grpc_address;
  std::string http_address;
  std::string world_name;
  std::string editor_token;
  std::string admin_token;
};

// Returns a chunk coordinate whose chunks are unlikely to be cached.
inline int32_t DrawCoordinate() {
  thread_local std::mt19937 generator(std::random_device{}());
  return std::uniform_int_distribution<int32_t>(-1'000'000,
                                                1'000'000)(generator);
}

inline v1::WorldRef MakeWorld(const std::string& seed) {
  v1::WorldRef world;
  world.set_seed(seed);
  return world;
}

inline void AddView(int32_t x, int32_t y, uint32_t radius,
                    v1::WatchRequest& request) {
  v1::View& view = *request.mutable_look()->add_views();
  view.set_x(x);
  view.set_y(y);
  view.set_radius(radius);
}

}  // namespace terrane::bench

#endif  // TERRANE_TESTS_BENCH_ISOLATION_BENCH_TARGET_H_
