#include "client/tools/load/player_scenario.h"

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

#include "client/cpp/areas.h"
#include "client/tools/load/crowd_editor.h"
#include "client/tools/load/simulated_player.h"

namespace terrane::client {
namespace {

// Starts anywhere in the world, which in an endless world is far from all other
// players. With `crowd`, stays within one chunk of the spawn.
SimulatedPlayer::Route MakeRandomRoute(const v1::World& world, bool crowd,
                                       std::mt19937_64& random) {
  const auto random_in_range = [&](int32_t first, int32_t last) {
    return std::uniform_int_distribution(first, last)(random);
  };
  const v1::Bounds& bounds = world.bounds();
  SimulatedPlayer::Route route = {
      .y = random_in_range(
          ToChunkCoordinate(bounds.min_y(), world.chunk_height()),
          ToChunkCoordinate(bounds.max_y(), world.chunk_height())),
      .min_x = ToChunkCoordinate(bounds.min_x(), world.chunk_width()),
      .max_x = ToChunkCoordinate(bounds.max_x(), world.chunk_width()),
      .step = (2 * random_in_range(0, 1)) - 1,
      .phase = std::uniform_real_distribution()(random)};
  if (crowd) {
    const int32_t spawn_x =
        ToChunkCoordinate(world.spawn().x(), world.chunk_width());
    route.y = ToChunkCoordinate(world.spawn().y(), world.chunk_height());
    route.min_x = std::max(route.min_x, spawn_x - 1);
    route.max_x = std::min(route.max_x, spawn_x + 1);
  }
  route.x = random_in_range(route.min_x, route.max_x);
  return route;
}

}  // namespace

absl::StatusOr<LoadReport> RunPlayerScenario(const v1::WorldRef& ref,
                                             const LoadOptions& options) {
  const absl::StatusOr<v1::World> world =
      Client::Connect(options.server, options.token).DescribeWorld(ref);
  if (!world.ok()) return world.status();

  LoadReport report;
  LoadEventLoop loop(report, *options.interrupted);
  PlayerTestContext context = {loop, report, ref, *world};
  std::mt19937_64 random(std::random_device{}());
  std::vector<Client> clients;
  std::deque<SimulatedPlayer> players;
  Clock::time_point last_join = Clock::now();
  for (int i = 0; i < options.players; ++i) {
    last_join += LoadEventLoop::ToDuration(1 / options.join_rate);
    loop.ScheduleAt(last_join, [&](Clock::time_point due) {
      players.emplace_back(
          context,
          clients.emplace_back(Client::Connect(options.server, options.token)),
          MakeRandomRoute(*world, options.crowd, random), due);
    });
  }
  const bool joined = loop.RunUntil(
      [&] {
        return report.joins.count() + report.errors >= options.players &&
               std::ssize(players) == options.players;
      },
      last_join + LoadEventLoop::kCompletionTimeout);

  report.chunks = report.tile_bytes = 0;
  loop.StartMeasuring();
  context.start = Clock::now();
  context.end = context.start + LoadEventLoop::ToDuration(options.seconds);
  CrowdEditor edits(context, clients, options.edit_rate);
  // After a player has failed, no edit can be delivered to all players.
  const auto done = [&] {
    return context.active_player_count == 0 ||
           (Clock::now() >= context.end && context.pending_view_count == 0 &&
            (report.errors > 0 || edits.all_delivered()));
  };
  if (!joined ||
      !loop.RunUntil(done, context.end + LoadEventLoop::kCompletionTimeout))
    report.RecordError(loop.GetIncompleteRunError());
  loop.StopMeasuring();

  edits.Cancel();
  for (SimulatedPlayer& player : players) player.Leave();
  loop.DrainUntil([&] {
    return context.active_player_count == 0 && edits.all_acknowledged();
  });
  return report;
}

}  // namespace terrane::client
