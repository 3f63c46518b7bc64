#ifndef TERRANE_TESTS_SERVER_CONVERGENCE_RANDOM_PLAYER_H_
#define TERRANE_TESTS_SERVER_CONVERGENCE_RANDOM_PLAYER_H_

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/watch_state.h"
#include "server/rpc/principal.h"
#include "server/service/service.h"
#include "terrane/v1/edit_messages.pb.h"
#include "tests/server/service/local_call.h"

namespace terrane {

inline const Principal kAdminPrincipal = {.role = Principal::Role::kAdmin};

// A client that acts at random, over a simulated network that delays messages
// in both directions and loses those in flight on a disconnect. Its choices are
// determined by its seed, but their timing relative to the server's threads is
// not.
class RandomPlayer {
 public:
  // The state of a chunk that the player had at some moment.
  struct Observation {
    client::ChunkKey key;
    uint64_t revision;
    uint64_t digest;
  };
  struct EventLog {
    std::vector<Observation> observations;
    std::vector<std::pair<v1::EditRequest, v1::EditResponse>> accepted;
    std::map<std::string, int> counts;  // By event name.
  };

  // If `cache_directory` is empty, the player has no disk cache.
  RandomPlayer(const Service& service, v1::WorldRef ref, v1::World world,
               std::filesystem::path cache_directory, uint64_t seed);

  void PerformRandomAction();
  // Exchanges pending messages without starting a new action.
  void ExchangePending();
  // Whether no edit or message is in flight, and the view is complete.
  bool IsIdle() const;

  const client::WatchState& watch_state() const { return *watch_state_; }
  const std::vector<client::Focus>& focuses() const { return focuses_; }
  EventLog ConsumeEventLog() { return std::exchange(event_log_, {}); }

 private:
  int32_t GetRandomInRange(int32_t min, int32_t max);
  bool ChooseOneIn(int count) { return GetRandomInRange(1, count) == 1; }
  void CountEvent(const std::string& event) { ++event_log_.counts[event]; }

  void RestartClient();
  void Reconnect();
  void Teleport();
  void Walk();
  void ExchangeMessages(bool with_delays);
  void HandleResponse(const v1::WatchResponse& response);

  void StartEdit();
  void AddTileEdit(client::Focus corner, v1::EditRequest& edit);
  void AddObjectEdit(client::Focus corner, v1::EditRequest& edit);
  void PollEdit();

  const Service& service_;
  v1::WorldRef ref_;
  v1::World world_;
  std::filesystem::path cache_directory_;
  std::mt19937_64 rng_;
  EventLog event_log_;

  std::vector<client::Focus> focuses_;
  std::optional<client::WatchState> watch_state_;
  std::optional<LocalCall> watch_;
  std::deque<std::string> requests_;
  std::deque<std::string> responses_;
  int stalled_steps_ = 0;

  v1::EditRequest edit_;
  std::optional<LocalCall> edit_call_;
};

}  // namespace terrane

#endif  // TERRANE_TESTS_SERVER_CONVERGENCE_RANDOM_PLAYER_H_
