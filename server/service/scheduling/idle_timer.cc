#include "server/service/scheduling/idle_timer.h"

#include <utility>

namespace terrane {
namespace {

class IdleTimeoutStream final : public ForwardingStream {
 public:
  IdleTimeoutStream(IdleTimeout timeout, CallContextPtr call,
                    std::unique_ptr<Stream> inner)
      : ForwardingStream(std::move(inner)), timer_(timeout, std::move(call)) {}

  // The transport pulls again once the client has read or sent a message, so
  // the timer runs between pulls, except while the server is the one working.
  PullResult Pull() override {
    PullResult result = ForwardingStream::Pull();
    if (result.kind == PullResult::Kind::kWait && !IsReadyForRequest()) {
      timer_.Stop();
    } else {
      timer_.Restart();
    }
    return result;
  }

 private:
  IdleTimer timer_;
};

}  // namespace

IdleTimer::IdleTimer(IdleTimeout timeout, CallContextPtr call)
    : timeout_(timeout), call_(std::move(call)) {
  Restart();
  timeout_.timers.Add(*this);
}

IdleTimer::~IdleTimer() { timeout_.timers.Remove(*this); }

void IdleTimer::OnTick(Clock::time_point now) {
  if (now > deadline_.load()) call_->Abort();
}

std::unique_ptr<Stream> AddIdleTimeout(IdleTimeout timeout,
                                       const CallContextPtr& call,
                                       std::unique_ptr<Stream> stream) {
  return std::make_unique<IdleTimeoutStream>(timeout, call, std::move(stream));
}

}  // namespace terrane
