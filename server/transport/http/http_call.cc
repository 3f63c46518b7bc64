#include "server/transport/http/http_call.h"

#include <cstdint>
#include <utility>

#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/principal.h"

namespace terrane::http {

HttpCall::HttpCall(HttpServerContext& server, IoThread& io_thread,
                   std::weak_ptr<HttpSession> session, const Method& method,
                   std::optional<std::string_view> authorization)
    : TransportCall(Principal()),
      server_(server),
      io_thread_(io_thread.shared_from_this()),
      session_(std::move(session)),
      method_(method),
      authorization_(authorization) {}

template <typename Action>
void HttpCall::Post(Action action) {
  io_thread_->Post(
      [weak = weak_from_this(), action = std::move(action)]() mutable {
        const std::shared_ptr<HttpCall> self = weak.lock();
        if (self == nullptr || self->connection() == nullptr) return;
        if (const std::shared_ptr<HttpSession> session = self->session_.lock())
          action(*session);
      });
}

template <typename Action>
void HttpCall::PostWork(Action action) {
  Post([this, action = std::move(action)](HttpSession&) mutable {
    io_thread_->Schedule(account(), *this, [this, action = std::move(action)] {
      const std::shared_ptr<HttpSession> session = session_.lock();
      if (session != nullptr && !is_cancelled()) action(*session);
    });
  });
}

void HttpCall::Wake() {
  PostWork([](HttpSession& session) { session.PumpStream(); });
}

void HttpCall::Abort() {
  Post([this](HttpSession& session) {
    if (!is_cancelled()) session.Close();
  });
}

void HttpCall::OnEvicted(const absl::Status& status) {
  Post([status](HttpSession& session) { session.EvictCall(status); });
}

bool HttpCall::IsReadyForRequest() const {
  return !is_cancelled() && pending_json_ == nullptr &&
         (stream_ == nullptr || stream_->IsReadyForRequest());
}

absl::Status HttpCall::ChargeRequestBuffer(size_t bytes) {
  if (bytes <= kSmallRequestBytes) return absl::OkStatus();
  if (buffer_lease_ == nullptr && !HasStarted()) TryChargeToAdmin(server_.port);
  buffer_lease_.reset();
  TERRANE_ASSIGN_OR_RETURN(
      buffer_lease_, server_.request_buffer_quota.Acquire(
                         shared_from_this(), static_cast<int64_t>(bytes)));
  return absl::OkStatus();
}

void HttpCall::OnRequest(Codec codec, std::string request) {
  Quota::Lease buffer_lease = std::move(buffer_lease_);
  const bool first = stream_ == nullptr;
  if (first) codec_ = codec;
  if (codec == Codec::kProto) {
    DeliverRequest(std::move(request));
  } else if (request.size() <= kSmallRequestBytes) {
    DeliverRequest(ConvertJsonRequest(method_, request));
  } else if (const absl::Status status =
                 first ? method_.preauthorize(authorization_)
                       : absl::OkStatus();
             !status.ok()) {
    Fail(status);
  } else {
    ConvertJsonOnWorker({std::move(request), std::move(buffer_lease)});
  }
}

void HttpCall::ConvertJsonOnWorker(PendingJson json) {
  constexpr size_t kMaxTypicalBytes = size_t{64} << 10;
  ThreadPool& converter = json.text.size() <= kMaxTypicalBytes
                              ? server_.json_converter
                              : server_.large_json_converter;
  pending_json_ = std::make_shared<PendingJson>(std::move(json));
  converter.Submit(
      shared_from_this(), Priority::kCall,
      [self = shared_from_this(), weak_json = std::weak_ptr(pending_json_)] {
        const std::shared_ptr<PendingJson> pending = weak_json.lock();
        if (pending == nullptr || self->should_stop()) return;
        self->PostWork([&call = *self, request = ConvertJsonRequest(
                                           self->method_, pending->text)](
                           HttpSession& session) {
          call.pending_json_.reset();
          call.DeliverRequest(request);
          session.PumpStream();
        });
      });
}

void HttpCall::DeliverRequest(const absl::StatusOr<std::string>& request) {
  if (!request.ok()) {
    Fail(request.status());
  } else if (stream_ == nullptr) {
    stream_ = StartMethod(method_, shared_from_this(), *request);
  } else {
    stream_->OnRequest(*request);
  }
}

Stream::PullResult HttpCall::Pull() {
  if (stream_ == nullptr) return {};
  Stream::PullResult result = stream_->Pull();
  EncodeReply(method_, codec_, result);
  return result;
}

void HttpCall::Fail(const absl::Status& status) {
  End();
  stream_ = MakeStatusStream(status);
}

void HttpCall::End() {
  MarkCancelled();
  stream_.reset();
  buffer_lease_.reset();
  pending_json_.reset();
}

}  // namespace terrane::http
