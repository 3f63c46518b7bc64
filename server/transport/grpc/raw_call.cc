#include "server/transport/grpc/raw_call.h"

#include <cstddef>
#include <string>
#include <utility>

#include "common/overload.h"
#include "common/status_macros.h"
#include "server/rpc/error_text.h"
#include "server/rpc/principal.h"
#include "server/transport/calls/retry_info.h"
#include "server/transport/grpc/grpc_server_context.h"

namespace terrane {
namespace {

// Upper bounds on what a client sends besides metadata and messages: the
// pseudo-headers of a call, and the framing or flow control for a message.
constexpr size_t kCallOverheadBytes = 256;
size_t ComputeMessageOverhead(size_t bytes) { return 128 + (bytes / 64); }

grpc::Status ToGrpcStatus(const absl::Status& status,
                          grpc::ServerContext& context) {
  std::string details;
  if (const auto delay = GetRetryDelay(status)) {
    context.AddTrailingMetadata("grpc-retry-pushback-ms",
                                std::to_string(delay->count()));
    details = SerializeStatusDetails(status, *delay);
  }
  return {static_cast<grpc::StatusCode>(status.code()),
          TruncateErrorMessage(status), details};
}

// Transfers ownership of `message` without copying it.
grpc::ByteBuffer ToBuffer(std::string message) {
  auto* const owner = new std::string(std::move(message));
  const grpc::Slice slice(
      owner->data(), owner->size(),
      [](void* text) { delete static_cast<std::string*>(text); }, owner);
  return {&slice, 1};
}

// These send a PullResult other than kWait.
void Send(std::monostate, grpc::ServerContext&, Stream::PullResult&, void*) {}

void Send(RawRpc::UnaryWriter& io, grpc::ServerContext& context,
          Stream::PullResult& result, void* tag) {
  if (result.kind == Stream::PullResult::Kind::kEnd) {
    io.FinishWithError(ToGrpcStatus(result.status, context), tag);
  } else {
    io.Finish(ToBuffer(std::move(result.message)), grpc::Status::OK, tag);
  }
}

template <typename Streaming>
void Send(Streaming& io, grpc::ServerContext& context,
          Stream::PullResult& result, void* tag) {
  if (result.kind == Stream::PullResult::Kind::kEnd) {
    io.Finish(ToGrpcStatus(result.status, context), tag);
  } else if (result.kind == Stream::PullResult::Kind::kMessage) {
    io.Write(ToBuffer(std::move(result.message)), tag);
  } else {
    io.WriteAndFinish(ToBuffer(std::move(result.message)), {}, grpc::Status::OK,
                      tag);
  }
}

Priority GetEventPriority(const google::protobuf::MethodDescriptor& method) {
  if (IsUnary(method)) return Priority::kCall;
  return IsBidiStreaming(method) ? Priority::kPlayer : Priority::kBulk;
}

}  // namespace

RawCall::RawCall(RawService& service, const Method& method,
                 std::shared_ptr<EventLoop> loop)
    : TransportCall({.role = service.server().is_in_process()
                                 ? Principal::Role::kAdmin
                                 : Principal::Role::kAnonymous}),
      service_(service),
      method_(method),
      loop_(std::move(loop)) {}

void RawCall::RequestCall() {
  self_ = shared_from_this();
  loop_->AddReference();
  RawRpc& rpc = rpc_.emplace();
  rpc.context.AsyncNotifyWhenDone(&on_done_);
  service_.RequestRpc(*method_.descriptor, rpc, loop_->queue(), &on_started_);
}

std::optional<std::string_view> RawCall::GetAuthorization() const {
  const auto& metadata = rpc_->context.client_metadata();
  const auto found = metadata.find("authorization");
  if (found == metadata.end()) return std::nullopt;
  return std::string_view(found->second.data(), found->second.size());
}

void RawCall::Wake() {
  loop_->Post([self = shared_from_this()] {
    if (self->stream_ != nullptr) self->ScheduleWork();
  });
}

void RawCall::Abort() {
  loop_->Post([self = shared_from_this()] {
    if (!self->is_cancelled()) self->Cancel();
  });
}

void RawCall::OnEvicted(const absl::Status& status) {
  loop_->Post([self = shared_from_this(), status] {
    if (self->is_cancelled()) return;
    if (self->writing_) {
      self->Cancel();
    } else if (!self->started_ || self->stream_ != nullptr) {
      self->Fail(status);
    }
  });
}

void RawCall::OnStarted(bool ok) {
  if (!ok) {  // The server is shutting down, so `on_done_` will not run.
    End();
    return;
  }
  std::make_shared<RawCall>(service_, method_, loop_)->RequestCall();
  if (const absl::Status status = Admit(); !status.ok()) {
    if (table_entry_) table_entry_->RecordConsumed(rpc_->request.Length());
    Fail(status);
  } else if (method_.descriptor->client_streaming()) {
    if (method_.start_request_timer)
      request_timer_ = method_.start_request_timer(self_);
    Read();
  } else {
    OnRead(true);
  }
}

absl::Status RawCall::Admit() {
  GrpcServerContext& server = service_.server();
  if (server.is_in_process()) return absl::OkStatus();
  if (const auto peer = ParseGrpcPeer(rpc_->context.peer()))
    table_entry_ = server.connections.Find(*peer);
  if (table_entry_ == nullptr)
    return absl::UnavailableError("the connection is closed");
  const std::shared_ptr<TrackedConnection>& connection =
      table_entry_->connection();

  size_t header_bytes = kCallOverheadBytes;
  std::string forwarded_for;
  for (const auto& [name, value] : rpc_->context.client_metadata()) {
    // A binary value is sent in base64.
    header_bytes += name.size() + (value.size() * 4 / 3) + 8;
    if (connection->is_proxy() && name == "x-forwarded-for") {
      if (!forwarded_for.empty()) forwarded_for += ',';
      forwarded_for.append(value.data(), value.size());
    }
  }
  table_entry_->RecordConsumed(header_bytes);
  AttachConnection(server.port, connection,
                   server.port.trusted_proxies
                       .FindClient(connection->peer().address, forwarded_for)
                       .address);

  const bool is_unary = IsUnary(*method_.descriptor);
  if (service_.is_built_in() && is_unary)  // A health check.
    return absl::OkStatus();
  TERRANE_RETURN_IF_ERROR(CheckConnectionLimit(server.port));
  if (service_.is_built_in() || method_.descriptor->client_streaming()) {
    TryChargeToAdmin(server.port);
    TERRANE_ASSIGN_OR_RETURN(idle_stream_lease_,
                             server.idle_stream_quota.Acquire(self_));
  }
  return absl::OkStatus();
}

void RawCall::Read() {
  reading_ = true;
  std::get<RawRpc::ReaderWriter>(rpc_->io).Read(&rpc_->request, &on_read_);
}

void RawCall::OnRead(bool ok) {
  reading_ = false;
  request_timer_.reset();
  read_result_ = ok;
  is_cancelled() ? EndIfIdle() : ScheduleWork();
}

void RawCall::OnWritten(bool ok) {
  writing_ = false;
  send_guard_.reset();
  if (is_cancelled()) {
    EndIfIdle();
  } else if (!ok) {
    stream_.reset();  // The call has failed, and `on_done_` will follow.
  } else if (stream_ != nullptr) {
    ScheduleWork();
  }
}

void RawCall::OnDone() {
  MarkCancelled();
  stream_.reset();
  EndIfIdle();
}

void RawCall::ScheduleWork() {
  if (std::exchange(scheduled_, true)) return;
  loop_->scheduler().Run(account(), GetEventPriority(*method_.descriptor),
                         *this, [this] {
                           scheduled_ = false;
                           if (is_cancelled()) return;
                           if (read_result_)
                             DeliverRequest(*std::exchange(read_result_, {}));
                           PumpStream();
                         });
}

void RawCall::DeliverRequest(bool ok) {
  grpc::Slice slice;
  requests_ended_ = !ok || (!rpc_->request.TrySingleSlice(&slice).ok() &&
                            !rpc_->request.DumpToSingleSlice(&slice).ok());
  rpc_->request.Clear();
  const std::string_view bytes(reinterpret_cast<const char*>(slice.begin()),
                               slice.size());
  if (table_entry_) {
    table_entry_->RecordConsumed(bytes.size() +
                                 ComputeMessageOverhead(bytes.size()));
  }
  if (!std::exchange(started_, true)) {
    if (!service_.is_built_in()) idle_stream_lease_.reset();
    stream_ = requests_ended_ ? MakeStatusStream(absl::InvalidArgumentError(
                                    "the call has no request"))
                              : StartMethod(method_, self_, bytes);
  } else if (stream_ != nullptr && requests_ended_) {
    stream_->OnHalfClose();
  } else if (stream_ != nullptr) {
    stream_->OnRequest(bytes);
  }
}

// gRPC allows one outstanding write, and finishing counts as a write.
void RawCall::PumpStream() {
  if (stream_ != nullptr && !writing_) {
    Stream::PullResult result = stream_->Pull();
    writing_ = result.kind != Stream::PullResult::Kind::kWait;
    send_guard_ = std::move(result.send_guard);
    if (writing_ && result.kind != Stream::PullResult::Kind::kMessage)
      stream_.reset();
    if (writing_) {
      if (table_entry_) {
        table_entry_->RecordConsumed(
            ComputeMessageOverhead(result.message.size()));
      }
      std::visit(
          [&](auto& io) { Send(io, rpc_->context, result, &on_written_); },
          rpc_->io);
    }
  }
  if (stream_ != nullptr && !reading_ && !requests_ended_ &&
      stream_->IsReadyForRequest())
    Read();
}

void RawCall::Fail(const absl::Status& status) {
  started_ = true;
  request_timer_.reset();
  stream_ = MakeStatusStream(status);
  ScheduleWork();
}

void RawCall::Cancel() {
  started_ = true;
  stream_.reset();
  // Cancellation cannot free a message that is already queued for the socket.
  if (writing_ && connection() != nullptr && !connection()->is_proxy())
    connection()->socket().AbortIfStalled();
  rpc_->context.TryCancel();
}

void RawCall::EndIfIdle() {
  if (!writing_ && !reading_) End();
}

void RawCall::End() {
  const std::shared_ptr<RawCall> keep_alive = std::move(self_);
  if (table_entry_ && read_result_)
    table_entry_->RecordConsumed(rpc_->request.Length());
  rpc_.reset();
  idle_stream_lease_.reset();
  DetachConnection();
  loop_->ReleaseReference();
}

}  // namespace terrane
