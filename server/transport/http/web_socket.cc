#include "server/transport/http/web_socket.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/overload.h"
#include "common/utf8.h"
#include "server/rpc/stream.h"
#include "server/transport/calls/retry_info.h"
#include "server/transport/http/codec.h"
#include "server/transport/http/deadline_timer.h"
#include "server/transport/http/http_call.h"
#include "server/transport/http/scheduled_handler.h"

namespace terrane::http {
namespace {

namespace beast = boost::beast;
namespace websocket = beast::websocket;

// The size of one read. Without it, Beast would allocate the length that a
// frame declares.
constexpr size_t kWebSocketReadBytes = size_t{4} << 10;

websocket::close_reason ToCloseReason(const absl::Status& status) {
  constexpr int kFirstPrivateCode = 4000;
  if (status.ok()) return websocket::close_code::normal;
  // Use only the first line: protobuf's later lines quote JSON, possibly from
  // the middle of a UTF-8 sequence.
  const std::string_view message = ToStringView(status.message());
  const auto delay = GetRetryDelay(status);
  const std::string suffix = delay ? " " + FormatRetryInfoJson(*delay) : "";
  std::string text(
      TruncateUtf8(message.substr(0, message.find('\n')),
                   websocket::reason_string().max_size() - suffix.size()));
  text += suffix;
  websocket::close_reason reason(kFirstPrivateCode +
                                 static_cast<int>(status.code()));
  // With a non-const pointer, assign() would take the size as an offset.
  reason.reason.assign(text.c_str(), text.size());
  return reason;
}

class WebSocket final : public HttpSession,
                        public std::enable_shared_from_this<WebSocket> {
 public:
  WebSocket(HttpServerContext& server, IoThread& io_thread, Socket socket,
            const Method& method)
      : server_(server),
        io_thread_(io_thread),
        method_(method),
        socket_(std::move(socket)),
        deadline_(io_thread.context()) {}

  void Start(const Request& upgrade, const IpAddress& client) {
    io_thread_.Add(shared_from_this());
    deadline_.Start(weak_from_this(), [this] { Close(); });
    deadline_.Set(server_.port.idle_timeout);
    authorization_ = GetAuthorizationHeader(upgrade);
    max_request_bytes_ = method_.get_max_request_bytes(authorization_);
    call_ = std::make_shared<HttpCall>(server_, io_thread_, weak_from_this(),
                                       method_, authorization_);
    call_->AttachConnection(server_.port, socket_.next_layer().connection(),
                            client);
    // Nothing else may be written until the handshake is complete.
    writing_ = true;
    if (const absl::Status status = call_->CheckConnectionLimit(server_.port);
        !status.ok())
      Fail(status);
    socket_.auto_fragment(false);
    // OnRead() enforces the limit, with a better error.
    socket_.read_message_max(0);
    socket_.set_option(websocket::stream_base::decorator(
        [](websocket::response_type& response) {
          response.set(Field::server, "terrane");
        }));
    socket_.async_accept(upgrade,
                         [self = shared_from_this()](const ErrorCode& error) {
                           self->OnAccepted(error);
                         });
  }

  void PumpStream() override {
    if (has_pending_request_ && call_->IsReadyForRequest()) DeliverRequest();
    if (writing_) {
      // After the call has failed, the service no longer enforces the idle
      // timeout.
      if (call_->is_cancelled()) deadline_.Set(server_.port.idle_timeout);
      return;
    }
    Stream::PullResult result = call_->Pull();
    if (result.kind == Stream::PullResult::Kind::kWait) return;
    writing_ = true;
    if (!result.has_message()) {
      End(result.status);
      return;
    }
    if (result.kind == Stream::PullResult::Kind::kLastMessage)
      Fail(absl::OkStatus());
    output_ = std::move(result.message);
    socket_.async_write(boost::asio::buffer(output_),
                        Handler{shared_from_this(), &WebSocket::OnWritten});
  }

  void EvictCall(const absl::Status& status) override {
    if (writing_) {
      Close();
    } else {
      Fail(status);
      PumpStream();
    }
  }

  // A call that has started is ended by the service.
  void Drain() override {
    if (!call_->HasStarted()) Close();
  }

  void Close() override {
    call_->End();
    call_->DetachConnection();
    writing_ ? socket_.next_layer().Abort() : socket_.next_layer().Close();
    deadline_.Stop();
    io_thread_.Remove(*this);
  }

 private:
  using Handler = ScheduledHandler<WebSocket>;
  friend Handler;

  const Account& account() const { return call_->account(); }

  void OnAccepted(const ErrorCode& error) {
    writing_ = false;
    if (error) {
      Close();
      return;
    }
    call_->is_cancelled() ? PumpStream() : Read();
  }

  // Reads one request ahead of the call, in order to detect a disconnect.
  void Read() {
    if (call_->is_cancelled()) return;
    socket_.async_read_some(input_, kWebSocketReadBytes,
                            Handler{shared_from_this(), &WebSocket::OnRead});
  }

  void OnRead(const ErrorCode& error, size_t bytes) {
    // The code that ended the call also closes the socket.
    if (call_->is_cancelled()) return;
    if (error) {
      Close();
      return;
    }
    request_.append(static_cast<const char*>(input_.data().data()),
                    input_.size());
    input_.clear();
    absl::Status status = CheckRequestSize(request_.size(), max_request_bytes_,
                                           GetIncomingCodec());
    if (status.ok()) status = call_->ChargeRequestBuffer(request_.size());
    if (status.ok() && !socket_.is_message_done()) {
      if (request_.size() == bytes) deadline_.Set(server_.port.idle_timeout);
      Read();
      return;
    }
    if (!status.ok()) {
      Fail(status);
    } else {
      has_pending_request_ = true;
    }
    PumpStream();
  }

  Codec GetIncomingCodec() const {
    return socket_.got_text() ? Codec::kJson : Codec::kProto;
  }

  void DeliverRequest() {
    has_pending_request_ = false;
    deadline_.Clear();
    if (!call_->HasStarted()) socket_.text(socket_.got_text());
    call_->OnRequest(GetIncomingCodec(), std::exchange(request_, {}));
    Read();
  }

  // The close frame is sent after the message that is being written.
  void Fail(const absl::Status& status) {
    call_->Fail(status);
    std::string().swap(request_);
    deadline_.Set(server_.port.idle_timeout);
  }

  void OnWritten(const ErrorCode& error, size_t /*bytes*/) {
    writing_ = false;
    std::string().swap(output_);
    error ? Close() : PumpStream();
  }

  void End(const absl::Status& status) {
    call_->End();
    std::string().swap(request_);
    deadline_.Set(server_.port.idle_timeout);
    socket_.async_close(
        ToCloseReason(status),
        [self = shared_from_this()](const ErrorCode&) { self->Close(); });
  }

  HttpServerContext& server_;
  IoThread& io_thread_;
  const Method& method_;
  websocket::stream<Socket, /*deflateSupported=*/false> socket_;
  DeadlineTimer deadline_;

  beast::flat_buffer input_;  // For one read.
  // Separate from `input_`, so that it can be freed while a read is pending.
  std::string request_;
  size_t max_request_bytes_ = 0;
  // Whether `request_` is complete, and waits until the call is ready for it.
  bool has_pending_request_ = false;

  std::optional<std::string> authorization_;
  std::shared_ptr<HttpCall> call_;
  std::string output_;
  bool writing_ = false;
};

}  // namespace

void ServeWebSocket(HttpServerContext& server, IoThread& io_thread,
                    Socket socket, const Method& method, const Request& upgrade,
                    const IpAddress& client) {
  std::make_shared<WebSocket>(server, io_thread, std::move(socket), method)
      ->Start(upgrade, client);
}

}  // namespace terrane::http
