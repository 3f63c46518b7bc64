#include "server/transport/http/connection.h"

#include <algorithm>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "common/format.h"
#include "server/rpc/stream.h"
#include "server/transport/http/connect_call.h"
#include "server/transport/http/deadline_timer.h"
#include "server/transport/http/http_call.h"
#include "server/transport/http/responses.h"
#include "server/transport/http/router.h"
#include "server/transport/http/scheduled_handler.h"
#include "server/transport/http/web_socket.h"

namespace terrane::http {
namespace {

namespace beast = boost::beast;
using Kind = Stream::PullResult::Kind;

constexpr size_t kHeaderReadBytes = 2048;
constexpr size_t kBodyReadBytes = size_t{16} << 10;
// How long to keep reading after the last response. Closing with unread input
// resets the connection, which may discard the response.
constexpr std::chrono::seconds kLingerTime(2);
// The minimum timeout between requests. A load balancer that reuses a
// connection for up to 60 seconds must be the first to close it.
constexpr std::chrono::seconds kMinKeepAliveTime(75);

Response MakeParseErrorResponse(const ErrorCode& error) {
  if (error == beast::http::error::header_limit ||
      error == beast::http::error::need_more) {
    return MakeErrorResponse(
        431, absl::ResourceExhaustedError(Format(
                 "the header exceeds the limit of {} bytes", kMaxHeaderBytes)));
  }
  return MakeErrorResponse(absl::InvalidArgumentError(
      Format("the request is not HTTP/1.1: {}", error.message())));
}

class Connection final : public HttpSession,
                         public std::enable_shared_from_this<Connection> {
 public:
  Connection(HttpServerContext& server, IoThread& io_thread, Socket socket)
      : server_(server),
        io_thread_(io_thread),
        socket_(std::move(socket)),
        deadline_(io_thread.context()),
        account_(MakeAnonymousAccount(socket_.connection()->peer().address)) {}

  void Start() {
    io_thread_.Add(shared_from_this());
    deadline_.Start(weak_from_this(), [this] { OnDeadline(); });
    deadline_.Set(server_.port.idle_timeout);
    socket_.Handshake([self = shared_from_this()](const ErrorCode& error) {
      error ? self->Close()
            : self->AwaitRequest(self->server_.port.idle_timeout);
    });
  }

  void PumpStream() override {
    if (!HasMoreToSend() || writing_) return;
    Stream::PullResult result = call_->Pull();
    if (result.kind != Kind::kWait) Send(std::move(result));
    // Keep a read pending, because its failure is what detects a disconnect.
    if (HasMoreToSend() && input_.size() == 0) Read();
  }

  void EvictCall(const absl::Status& status) override {
    if (writing_) {
      Close();
    } else if (phase_ == Phase::kBody) {
      Respond(connect_call_->MakeRejection(status));
    } else {
      Send({.kind = Kind::kEnd, .status = status});
    }
  }

  void Drain() override {
    last_request_ = true;
    if (phase_ != Phase::kResponding && !HasPartialRequest()) Close();
  }

  void Close() override {
    if (phase_ == Phase::kClosed) return;
    writing_ ? socket_.Abort() : socket_.Close();
    Detach();
  }

 private:
  enum class Phase : uint8_t {
    kHandshake,
    kHeader,
    kBody,
    kResponding,
    kLingering,
    kClosed,
  };
  using Output = beast::http::response<beast::http::buffer_body>;

  using Handler = ScheduledHandler<Connection>;
  friend Handler;

  const Account& account() const { return call_ ? call_->account() : account_; }
  Account MakeAnonymousAccount(const IpAddress& client) const {
    return Account::ForAddress(client.GetClientKey(),
                               socket_.connection()->id());
  }

  bool HasMoreToSend() const {
    return phase_ == Phase::kResponding && call_ != nullptr && !call_ended_;
  }
  Request& request() { return parser_->get(); }
  bool HasPartialRequest() const {
    return phase_ == Phase::kBody ||
           (phase_ == Phase::kHeader && parser_->got_some());
  }

  void AwaitRequest(std::chrono::seconds timeout) {
    phase_ = Phase::kHeader;
    connect_call_.reset();
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(UINT64_MAX);  // Each method has its own limit.
    // A pipelined request has already started.
    deadline_.Set(input_.size() > 0 ? server_.port.idle_timeout : timeout);
    ParseInput();
  }

  void Read() {
    if (std::exchange(reading_, true)) return;
    socket_.async_read_some(
        input_.prepare(phase_ == Phase::kHeader ? kHeaderReadBytes
                                                : kBodyReadBytes),
        Handler{shared_from_this(), &Connection::OnRead});
  }

  void OnRead(const ErrorCode& error, size_t bytes) {
    reading_ = false;
    if (error || phase_ == Phase::kClosed) {
      Close();
    } else if (phase_ == Phase::kLingering) {
      Read();
    } else {
      // The timeout for a request starts at its first byte.
      if (phase_ == Phase::kHeader && !HasPartialRequest())
        deadline_.Set(server_.port.idle_timeout);
      input_.commit(bytes);
      ParseInput();
    }
  }

  // Parses the buffered input, up to the end of one request.
  void ParseInput() {
    while (phase_ == Phase::kHeader || phase_ == Phase::kBody) {
      if (writing_) return;
      if (parser_->is_done()) {
        StartCall();
        return;
      }
      ErrorCode error = beast::http::error::need_more;
      if (input_.size() > 0) input_.consume(parser_->put(input_.data(), error));
      // Beast does not limit the size of a chunked encoding's chunk header.
      if (error == beast::http::error::need_more &&
          input_.size() <= kMaxHeaderBytes) {
        Read();
        return;
      }
      if (error) {
        Respond(MakeParseErrorResponse(error));
      } else if (phase_ == Phase::kBody) {
        CheckBody(request().body().size());
      } else if (parser_->is_header_done()) {
        OnHeader();
      }
    }
  }

  void OnHeader() {
    const TrustedProxies::Client client =
        FindClient(server_, request(), socket_.connection()->peer().address);
    auto route = RouteRequest(server_, request(), client);
    if (auto* response = std::get_if<Response>(&route)) {
      account_ = MakeAnonymousAccount(client.address);
      Respond(std::move(*response));
    } else if (const auto* upgrade = std::get_if<WebSocketUpgrade>(&route)) {
      ServeWebSocket(server_, io_thread_, std::move(socket_), *upgrade->method,
                     parser_->release(), client.address);
      Detach();
    } else {
      connect_call_ = std::get<ConnectCall>(std::move(route));
      AwaitBody(client.address);
    }
  }

  void AwaitBody(const IpAddress& client) {
    phase_ = Phase::kBody;
    call_ = std::make_shared<HttpCall>(server_, io_thread_, weak_from_this(),
                                       connect_call_->method(),
                                       GetAuthorizationHeader(request()));
    call_ended_ = false;
    call_->AttachConnection(server_.port, socket_.connection(), client);
    absl::Status status =
        connect_call_->CheckBodySize(parser_->content_length().value_or(0));
    if (status.ok()) status = call_->CheckConnectionLimit(server_.port);
    if (!status.ok()) {
      Respond(connect_call_->MakeRejection(status));
    } else if (beast::iequals(request()[Field::expect], "100-continue")) {
      SendContinue();
    }
  }

  void SendContinue() {
    static constexpr std::string_view kContinue =
        "HTTP/1.1 100 Continue\r\n\r\n";
    writing_ = true;
    boost::asio::async_write(
        socket_, boost::asio::buffer(kContinue),
        [self = shared_from_this()](const ErrorCode& error, size_t) {
          self->writing_ = false;
          error ? self->Close() : self->ParseInput();
        });
  }

  void CheckBody(size_t bytes) {
    absl::Status status = connect_call_->CheckBodySize(bytes);
    if (status.ok()) status = call_->ChargeRequestBuffer(bytes);
    if (!status.ok()) Respond(connect_call_->MakeRejection(status));
  }

  void StartCall() {
    phase_ = Phase::kResponding;
    connect_call_->timeout() ? deadline_.Set(*connect_call_->timeout())
                             : deadline_.Clear();
    if (auto message = connect_call_->ExtractMessage(request()); message.ok()) {
      call_->OnRequest(connect_call_->codec(), *std::move(message));
    } else {
      call_->Fail(message.status());
    }
    PumpStream();
  }

  void Send(Stream::PullResult result) {
    if (!connect_call_->IsStreaming()) {
      send_guard_ = std::move(result.send_guard);
      Respond(connect_call_->MakeUnaryResponse(request(), std::move(result),
                                               call_->reply_is_immutable()));
      return;
    }
    std::string fragment = ConnectCall::MakeStreamFragment(result);
    const bool more = result.kind == Kind::kMessage;
    if (!more) EndCall();
    if (!serializer_) {
      Response header = connect_call_->MakeStreamHeader();
      // HTTP/1.0 has no chunked encoding, so closing the connection ends the
      // body.
      header.chunked(request().version() > 10);
      last_request_ |= !header.chunked();
      SetHeader(std::move(header.base()));
    }
    Write(std::move(fragment), more);
  }

  void Respond(Response response) {
    EndCall();
    phase_ = Phase::kResponding;
    std::string().swap(request().body());
    if (response.result_int() != 204 && response.result_int() != 304)
      response.content_length(response.body().size());
    if (request().method() == Verb::head) response.body().clear();
    SetHeader(std::move(response.base()));
    Write(std::move(response.body()), /*more=*/false);
  }

  void SetHeader(Response::header_type header) {
    last_request_ |= !parser_->is_done() || !parser_->keep_alive() ||
                     socket_.connection()->is_in_reserve();
    if (server_.origin_policy.RestrictsOrigins(
            ToStringView(request()[Field::host])))
      RestrictToRequestOrigin(request(), header);
    output_ = Output(std::move(header));
    if (parser_->is_header_done()) output_.version(request().version());
    output_.keep_alive(!last_request_);
    serializer_.emplace(output_);
  }

  void Write(std::string fragment, bool more) {
    fragment_ = std::move(fragment);
    output_.body() = {.data = fragment_.empty() ? nullptr : fragment_.data(),
                      .size = fragment_.size(),
                      .more = more};
    writing_ = true;
    // During a streaming call, the service enforces the idle timeout.
    if (!HasMoreToSend()) deadline_.Set(server_.port.idle_timeout);
    beast::http::async_write(
        socket_, *serializer_,
        Handler{shared_from_this(), &Connection::OnWritten});
  }

  void OnWritten(const ErrorCode& error, size_t /*bytes*/) {
    if (phase_ == Phase::kClosed) return;
    if (error == beast::http::error::need_buffer) {
      writing_ = false;
      PumpStream();
    } else if (error) {
      Close();
    } else {
      OnResponseSent();
    }
  }

  void OnResponseSent() {
    writing_ = false;
    serializer_.reset();
    send_guard_.reset();
    ReleaseCall();
    std::string().swap(fragment_);
    if (!last_request_) {
      AwaitRequest(std::max(server_.port.idle_timeout, kMinKeepAliveTime));
      return;
    }
    phase_ = Phase::kLingering;
    parser_.reset();
    socket_.ShutdownSend();
    deadline_.Set(kLingerTime);
    Read();
  }

  void OnDeadline() {
    if (!writing_ && HasMoreToSend()) {
      Send({.kind = Kind::kEnd,
            .status = absl::DeadlineExceededError(
                "the call exceeded its connect-timeout-ms")});
    } else if (!writing_ && HasPartialRequest()) {
      Respond(MakeErrorResponse(
          408, absl::DeadlineExceededError(
                   Format("the request was not complete within {} seconds",
                          server_.port.idle_timeout.count()))));
    } else {
      Close();
    }
  }

  void EndCall() {
    if (call_ && !std::exchange(call_ended_, true)) call_->End();
  }

  void ReleaseCall() {
    if (call_ == nullptr) return;
    account_ = call_->account();
    std::exchange(call_, nullptr)->DetachConnection();
  }

  void Detach() {
    phase_ = Phase::kClosed;
    EndCall();
    ReleaseCall();
    send_guard_.reset();
    deadline_.Stop();
    io_thread_.Remove(*this);
  }

  HttpServerContext& server_;
  IoThread& io_thread_;
  Socket socket_;
  DeadlineTimer deadline_;
  Account account_;  // Of the last request; it is charged until the next call.
  Phase phase_ = Phase::kHandshake;
  bool reading_ = false;
  bool writing_ = false;
  bool last_request_ = false;

  beast::flat_buffer input_;
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;

  std::optional<ConnectCall> connect_call_;
  // Set from a call's header until its response has been sent.
  std::shared_ptr<HttpCall> call_;
  bool call_ended_ = false;

  Output output_;
  std::optional<beast::http::response_serializer<beast::http::buffer_body>>
      serializer_;  // Set while a response is being written.
  std::string fragment_;
  std::shared_ptr<void> send_guard_;
};

}  // namespace

void ServeConnection(HttpServerContext& server, IoThread& io_thread,
                     Socket socket) {
  std::make_shared<Connection>(server, io_thread, std::move(socket))->Start();
}

}  // namespace terrane::http
