#ifndef TERRANE_SERVER_TRANSPORT_HTTP_IO_THREAD_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_IO_THREAD_H_

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "server/base/account.h"
#include "server/transport/calls/loop_scheduler.h"

namespace terrane::http {

// The interface through which an IoThread and an HttpCall control a connection.
// For the I/O thread only.
class HttpSession {
 public:
  virtual ~HttpSession() = default;

  // Sends whatever the session's call has ready.
  virtual void PumpStream() = 0;
  // Ends the session's call with `status`, or closes the session if a write is
  // in progress.
  virtual void EvictCall(const absl::Status& status) = 0;
  // Closes the session once its current call, if any, has ended.
  virtual void Drain() = 0;
  // Closes the session immediately, and removes it from its IoThread. If a
  // write is in progress, its data is discarded.
  virtual void Close() = 0;
};

// A thread and the sessions that run on it, which therefore need no locks.
class IoThread : public std::enable_shared_from_this<IoThread> {
 public:
  IoThread();

  boost::asio::io_context& context() { return context_; }

  // Thread-safe. After the thread has ended, `task` is retained but never runs.
  template <typename Task>
  void Post(Task task) {
    boost::asio::post(context_, std::move(task));
  }

  // For the I/O thread only. Runs `handler` when it is the turn of `account`.
  template <typename Owner, typename Handler>
  void Schedule(const Account& account, Owner& owner, Handler handler) {
    scheduler_.Run(account, Priority::kCall, owner, std::move(handler));
  }

  // For the I/O thread only. A session is kept alive until it is removed.
  void Add(std::shared_ptr<HttpSession> session) {
    sessions_.insert(std::move(session));
  }
  void Remove(HttpSession& session) { sessions_.erase(&session); }

  // Call these in order, from another thread. Join() closes the sessions that
  // are still open at `deadline`.
  void Drain();
  void Join(std::chrono::system_clock::time_point deadline);

 private:
  void PostToEachSession(void (HttpSession::*action)());
  void PostSlice();

  boost::asio::io_context context_{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type>
      work_guard_{context_.get_executor()};
  absl::flat_hash_set<std::shared_ptr<HttpSession>> sessions_;
  LoopScheduler scheduler_{{.on_backlog = [this] { PostSlice(); }}};
  std::future<void> thread_;
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_IO_THREAD_H_
