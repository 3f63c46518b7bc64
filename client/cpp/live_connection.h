#ifndef TERRANE_CLIENT_CPP_LIVE_CONNECTION_H_
#define TERRANE_CLIENT_CPP_LIVE_CONNECTION_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane::client {

// The asynchronous calls of a LiveWorld on one connection: DescribeWorld, then
// one Watch, and at most one Edit at a time. Only WaitForEvent() blocks or
// makes progress.
class LiveConnection {
 public:
  enum class Event : uint8_t {
    kDescribed,  // See world().
    kResponse,   // response() is valid until the next WaitForEvent().
    kEdited,     // See edit_result().
    kEnded,      // See status(). The connection cannot be reused.
  };

  LiveConnection(Client client, const v1::WorldRef& world);
  // Cancels the calls.
  ~LiveConnection();

  std::optional<Event> WaitForEvent(std::chrono::nanoseconds max_wait);

  bool can_write() const;
  void Write(const v1::WatchRequest& request);
  bool can_edit() const;
  void Edit(const v1::EditRequest& request);

  const v1::World& world() const;
  const v1::WatchResponse& response() const;
  absl::StatusOr<v1::EditResponse> edit_result() const;
  absl::Status status() const;

 private:
  struct Calls;

  std::optional<Event> HandleEvent(const void* tag, bool ok);

  std::unique_ptr<Calls> calls_;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_LIVE_CONNECTION_H_
