#ifndef TERRANE_CLIENT_TOOLS_LOAD_EVENT_LOOP_H_
#define TERRANE_CLIENT_TOOLS_LOAD_EVENT_LOOP_H_

#include <atomic>
#include <chrono>
#include <ctime>
#include <functional>
#include <map>

#include "absl/functional/function_ref.h"
#include "client/tools/load/load_report.h"
#include "grpcpp/completion_queue.h"

namespace terrane::client {

using Clock = std::chrono::steady_clock;

// The single-threaded event loop of a load test. It dispatches gRPC completions
// and an open-loop schedule, and records its own scheduling lag in the report.
class LoadEventLoop {
 public:
  // Every completion queue tag is the address of a Handler.
  using Handler = std::function<void(bool ok)>;
  // `due` is the time from which the action's latency is measured.
  using Action = std::function<void(Clock::time_point due)>;

  // How long a run waits for outstanding calls after its duration has elapsed.
  static constexpr std::chrono::seconds kCompletionTimeout{30};

  static Clock::duration ToDuration(double seconds);

  LoadEventLoop(LoadReport& report, const std::atomic<bool>& interrupted)
      : report_(report), interrupted_(interrupted) {}

  grpc::CompletionQueue* queue() { return &queue_; }
  void ScheduleAt(Clock::time_point due, Action action);

  // Returns false if `deadline` passes or the run is interrupted first.
  bool RunUntil(absl::FunctionRef<bool()> done, Clock::time_point deadline);
  absl::Status GetIncompleteRunError() const;
  // Discards the schedule, and processes the completions of cancelled calls.
  void DrainUntil(absl::FunctionRef<bool()> done);

  // Delimit the interval of the report's `seconds`, `client_cpu` and
  // `client_lag`.
  void StartMeasuring();
  void StopMeasuring();

 private:
  void ProcessEvents();

  LoadReport& report_;
  const std::atomic<bool>& interrupted_;
  grpc::CompletionQueue queue_;
  std::multimap<Clock::time_point, Action> schedule_;
  Clock::time_point started_;
  std::clock_t cpu_started_ = 0;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_EVENT_LOOP_H_
