#ifndef TERRANE_SERVER_TRANSPORT_HTTP_DEADLINE_TIMER_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_DEADLINE_TIMER_H_

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>

namespace terrane::http {

// A deadline that is cheap to extend: the underlying timer is not reset, but
// rechecks the deadline when it fires. A wait is pending from Start() until
// Stop().
class DeadlineTimer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit DeadlineTimer(boost::asio::io_context& context) : timer_(context) {}

  // `owner` must own this object. `on_expired` must call Set(), Clear() or
  // Stop().
  void Start(std::weak_ptr<void> owner, std::function<void()> on_expired) {
    owner_ = std::move(owner);
    on_expired_ = std::move(on_expired);
    Wait();
  }

  void Set(Clock::duration timeout) {
    deadline_ = Clock::now() + timeout;
    if (!stopped_ && deadline_ < timer_.expiry()) Wait();
  }
  void Clear() { deadline_ = Clock::time_point::max(); }

  void Stop() {
    stopped_ = true;
    timer_.cancel();
  }

 private:
  void Wait() {
    timer_.expires_at(deadline_);
    timer_.async_wait([this, owner = owner_.lock()](
                          const boost::system::error_code& cancelled) {
      if (cancelled || stopped_) return;
      if (Clock::now() >= deadline_) on_expired_();
      if (!stopped_) Wait();
    });
  }

  boost::asio::steady_timer timer_;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::weak_ptr<void> owner_;
  std::function<void()> on_expired_;
  bool stopped_ = false;
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_DEADLINE_TIMER_H_
