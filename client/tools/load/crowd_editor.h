#ifndef TERRANE_CLIENT_TOOLS_LOAD_CROWD_EDITOR_H_
#define TERRANE_CLIENT_TOOLS_LOAD_CROWD_EDITOR_H_

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <random>
#include <span>

#include "client/cpp/client.h"
#include "client/tools/load/simulated_player.h"
#include "terrane/v1/edit_messages.pb.h"

namespace terrane::client {

// Sends one-tile edits of the spawn's chunk, round-robin over the players.
// Every player watches that chunk, so each must receive every revision.
class CrowdEditor {
 public:
  // Sends `rate` edits per second from `test_context.start` to
  // `test_context.end`, over the players' `clients`.
  CrowdEditor(PlayerTestContext& test_context, std::span<const Client> clients,
              double rate);
  CrowdEditor(const CrowdEditor&) = delete;

  bool all_acknowledged() const { return calls_.empty(); }
  bool all_delivered() const { return calls_.empty() && undelivered_.empty(); }
  void Cancel();

 private:
  struct Call {
    grpc::ClientContext context;
    v1::EditResponse response;
    grpc::Status status;
    LoadEventLoop::Handler on_finish;
  };
  // An edit's response may arrive before or after its patches.
  struct Progress {
    std::optional<Clock::time_point> due;
    size_t players = 0;
  };

  void Schedule(int64_t edit_index);
  void Send(int64_t edit_index, Clock::time_point due);
  void RecordIfDelivered(uint64_t revision);

  PlayerTestContext& test_context_;
  std::span<const Client> clients_;
  double rate_;
  std::mt19937_64 random_;
  bool cancelled_ = false;
  std::list<Call> calls_;
  std::map<uint64_t, Progress> undelivered_;  // By revision.
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_CROWD_EDITOR_H_
