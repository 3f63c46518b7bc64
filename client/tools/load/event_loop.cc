#include "client/tools/load/event_loop.h"

#include <algorithm>
#include <utility>

#include "common/format.h"

namespace terrane::client {
namespace {

// Start actions early: gRPC rounds waits up to a millisecond, which must not
// count as server latency.
constexpr std::chrono::milliseconds kEarlyStart(1);
// Bounds the delay in detecting an interruption.
constexpr std::chrono::milliseconds kMaxWait(100);
// Prevents an overloaded schedule from starving the completions.
constexpr int kMaxConsecutiveActions = 64;

}  // namespace

Clock::duration LoadEventLoop::ToDuration(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(
      std::chrono::duration<double>(seconds));
}

void LoadEventLoop::ScheduleAt(Clock::time_point due, Action action) {
  schedule_.emplace(due, std::move(action));
}

bool LoadEventLoop::RunUntil(absl::FunctionRef<bool()> done,
                             Clock::time_point deadline) {
  while (!done()) {
    if (interrupted_ || Clock::now() >= deadline) return false;
    ProcessEvents();
  }
  return true;
}

absl::Status LoadEventLoop::GetIncompleteRunError() const {
  if (interrupted_) return absl::CancelledError("the run was interrupted");
  return absl::DeadlineExceededError(Format(
      "the server was over {} seconds behind", kCompletionTimeout.count()));
}

void LoadEventLoop::DrainUntil(absl::FunctionRef<bool()> done) {
  while (!done()) {
    schedule_.clear();
    ProcessEvents();
  }
}

void LoadEventLoop::ProcessEvents() {
  Clock::duration wait = kMaxWait;
  for (int i = 0; i < kMaxConsecutiveActions && !schedule_.empty(); ++i) {
    const Clock::time_point now = Clock::now();
    const Clock::time_point due = schedule_.begin()->first;
    wait = std::min(wait, due - kEarlyStart - now);
    if (due - kEarlyStart > now) break;
    report_.client_lag.Add(now - due);
    schedule_.extract(schedule_.begin()).mapped()(std::min(due, now));
  }
  void* tag = nullptr;
  bool ok = false;
  if (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + wait) ==
      grpc::CompletionQueue::GOT_EVENT) {
    (*static_cast<Handler*>(tag))(ok);
  }
}

void LoadEventLoop::StartMeasuring() {
  report_.client_lag = {};
  started_ = Clock::now();
  cpu_started_ = std::clock();
}

void LoadEventLoop::StopMeasuring() {
  report_.seconds =
      std::chrono::duration<double>(Clock::now() - started_).count();
  report_.client_cpu = static_cast<double>(std::clock() - cpu_started_) /
                       CLOCKS_PER_SEC / report_.seconds;
}

}  // namespace terrane::client
