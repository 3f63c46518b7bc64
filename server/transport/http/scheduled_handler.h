#ifndef TERRANE_SERVER_TRANSPORT_HTTP_SCHEDULED_HANDLER_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_SCHEDULED_HANDLER_H_

#include <cstddef>
#include <memory>

#include "server/transport/http/socket.h"

namespace terrane::http {

// The completion handler of a read or a write. It calls `method` when it is the
// turn of the session's account. `Session` must befriend it, and have the
// members `io_thread_` and account().
template <typename Session>
struct ScheduledHandler {
  void operator()(const ErrorCode& error, size_t bytes) const {
    session->io_thread_.Schedule(session->account(), *session,
                                 [&session = *session, method = method, error,
                                  bytes] { (session.*method)(error, bytes); });
  }

  std::shared_ptr<Session> session;
  void (Session::*method)(const ErrorCode&, size_t);
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_SCHEDULED_HANDLER_H_
