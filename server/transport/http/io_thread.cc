#include "server/transport/http/io_thread.h"

#include <boost/asio/steady_timer.hpp>
#include <vector>

namespace terrane::http {

IoThread::IoThread() {
  // Makes Asio open its file descriptors now, before connections can exhaust
  // them.
  const boost::asio::steady_timer timer(context_);
  thread_ = std::async(std::launch::async, [this] { context_.run(); });
}

void IoThread::Drain() {
  PostToEachSession(&HttpSession::Drain);
  // Each session has a pending timer, so the thread runs until the last one is
  // removed.
  work_guard_.reset();
}

void IoThread::Join(std::chrono::system_clock::time_point deadline) {
  if (thread_.wait_until(deadline) == std::future_status::timeout)
    PostToEachSession(&HttpSession::Close);
  thread_.get();
}

// Asio polls the sockets between two handlers that are posted in sequence.
void IoThread::PostSlice() {
  Post([this] {
    scheduler_.RunSlice();
    if (scheduler_.backlog_size() > 0) PostSlice();
  });
}

void IoThread::PostToEachSession(void (HttpSession::*action)()) {
  Post([this, action] {
    for (const auto& session : std::vector(sessions_.begin(), sessions_.end()))
      (*session.*action)();
  });
}

}  // namespace terrane::http
