#ifndef TERRANE_SERVER_TRANSPORT_HTTP_HTTP_CALL_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_HTTP_CALL_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/rpc/method.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/transport/calls/transport_call.h"
#include "server/transport/http/codec.h"
#include "server/transport/http/http_server_context.h"
#include "server/transport/http/io_thread.h"

namespace terrane::http {

// One call of an HttpSession. It converts messages between the client's codec
// and the service's. Workers may keep it, as a CallContext, after the call, the
// session and the I/O thread have ended.
class HttpCall final : public TransportCall,
                       public std::enable_shared_from_this<HttpCall> {
 public:
  // `authorization` must stay valid until End().
  HttpCall(HttpServerContext& server, IoThread& io_thread,
           std::weak_ptr<HttpSession> session, const Method& method,
           std::optional<std::string_view> authorization);

  std::optional<std::string_view> GetAuthorization() const override {
    return authorization_;
  }
  void Wake() override;
  void Abort() override;

  // The remaining methods are for the I/O thread only.

  // Whether the call has received a request, or has failed.
  bool HasStarted() const {
    return pending_json_ != nullptr || stream_ != nullptr || is_cancelled();
  }
  bool IsReadyForRequest() const;
  // Charges the `bytes` of the next request that have arrived so far, until it
  // is delivered. A client thus cannot reserve capacity without sending data.
  absl::Status ChargeRequestBuffer(size_t bytes);
  // The first request starts the method, and selects the codec of the replies.
  void OnRequest(Codec codec, std::string request);
  Stream::PullResult Pull();

  // Cancels the call. The next Pull() returns `status`.
  void Fail(const absl::Status& status);
  // Cancels the call, and destroys its stream, which holds a reference to this
  // object.
  void End();

 private:
  struct PendingJson {
    std::string text;
    Quota::Lease buffer_lease;
  };

  void OnEvicted(const absl::Status& status) override;
  void ConvertJsonOnWorker(PendingJson json);
  void DeliverRequest(const absl::StatusOr<std::string>& request);
  // Runs `action` on the I/O thread, unless the session has moved on from this
  // call by then.
  template <typename Action>
  void Post(Action action);
  // Like Post(), but waits for the account's turn, and skips an ended call.
  template <typename Action>
  void PostWork(Action action);

  HttpServerContext& server_;
  const std::shared_ptr<IoThread> io_thread_;
  const std::weak_ptr<HttpSession> session_;
  const Method& method_;
  const std::optional<std::string_view> authorization_;
  Codec codec_ = Codec::kProto;
  Quota::Lease buffer_lease_;
  // Set during a conversion. The queued job does not own it, so that End()
  // frees it.
  std::shared_ptr<PendingJson> pending_json_;
  std::unique_ptr<Stream> stream_;  // Set from the first request until End().
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_HTTP_CALL_H_
