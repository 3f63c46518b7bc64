#ifndef TERRANE_CLIENT_TOOLS_LOAD_SIMULATED_PLAYER_H_
#define TERRANE_CLIENT_TOOLS_LOAD_SIMULATED_PLAYER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "client/cpp/client.h"
#include "client/tools/load/event_loop.h"
#include "client/tools/load/load_report.h"
#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane::client {

// The state shared by all players of one load test.
struct PlayerTestContext {
  LoadEventLoop& loop;
  LoadReport& report;
  const v1::WorldRef& ref;
  const v1::World& world;
  // Called when the highest revision that a player has received increases.
  std::function<void(uint64_t from, uint64_t to)> on_revision;
  // Moves that are due at or after `start` are measured. Moves stop at `end`.
  Clock::time_point start = Clock::time_point::max();
  Clock::time_point end = Clock::time_point::max();
  int64_t active_player_count = 0;  // Watch calls that have not ended.
  int64_t pending_view_count = 0;   // Incomplete looks of those calls.
};

// One Watch call, whose view moves back and forth along a row of chunks.
class SimulatedPlayer {
 public:
  // In chunk coordinates.
  struct Route {
    int32_t x;
    int32_t y;
    int32_t min_x;
    int32_t max_x;
    int32_t step;  // 1 or -1.
    double
        phase;  // The fraction of the first chunk that remains to be crossed.
  };

  // Starts the call immediately.
  SimulatedPlayer(PlayerTestContext& test_context, Client client,
                  const Route& route, Clock::time_point due);
  SimulatedPlayer(const SimulatedPlayer&) = delete;

  // Cancels the call. The player must stay alive until it has decremented
  // `active_player_count`.
  void Leave();

 private:
  void ScheduleMove(Clock::time_point when);
  void Write();
  absl::Status HandleResponse(const v1::WatchResponse& response);
  absl::Status HandleCompleteLook(uint32_t look);
  void ObserveRevision(uint64_t revision);
  void FinishIfIdle();

  PlayerTestContext& test_context_;
  Client client_;
  Route route_;
  grpc::ClientContext context_;
  std::unique_ptr<
      grpc::ClientAsyncReaderWriter<v1::WatchRequest, v1::WatchResponse>>
      stream_;
  LoadEventLoop::Handler on_start_;
  LoadEventLoop::Handler on_write_;
  LoadEventLoop::Handler on_read_;
  LoadEventLoop::Handler on_finish_;
  v1::WatchResponse response_;
  grpc::Status status_;
  bool writing_ = true;  // Starting the call counts as a write.
  bool reading_ = true;
  bool left_ = false;

  uint32_t latest_look_ = 1;  // Look 1 is the join.
  uint32_t sent_look_ = 0;
  std::vector<Clock::time_point> pending_look_times_;  // Due times.
  std::vector<std::pair<int32_t, int32_t>> loaded_chunks_;
  uint64_t revision_ = 0;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_SIMULATED_PLAYER_H_
