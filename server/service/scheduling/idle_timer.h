#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_IDLE_TIMER_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_IDLE_TIMER_H_

#include <atomic>
#include <chrono>
#include <memory>

#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/scheduling/timer_registry.h"

namespace terrane {

// How long a call may wait for its client, and the registry that enforces it.
struct IdleTimeout {
  TimerRegistry& timers;
  std::chrono::seconds duration;
};

// Aborts a call when the idle timeout has elapsed since construction or the
// last Restart().
class IdleTimer final : private Timer {
 public:
  IdleTimer(IdleTimeout timeout, CallContextPtr call);
  IdleTimer(const IdleTimer&) = delete;
  ~IdleTimer() override;

  void Restart() { deadline_ = Clock::now() + timeout_.duration; }
  void Stop() { deadline_ = Clock::time_point::max(); }

 private:
  void OnTick(Clock::time_point now) override;

  const IdleTimeout timeout_;
  const CallContextPtr call_;
  std::atomic<Clock::time_point> deadline_;
};

// Wraps `stream` so that the call is aborted if the server waits longer than
// `timeout` for the client to read or send.
std::unique_ptr<Stream> AddIdleTimeout(IdleTimeout timeout,
                                       const CallContextPtr& call,
                                       std::unique_ptr<Stream> stream);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_IDLE_TIMER_H_
