#ifndef TERRANE_SERVER_TRANSPORT_GRPC_RAW_CALL_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_RAW_CALL_H_

#include <memory>
#include <optional>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/async_stream.h"
#include "grpcpp/support/async_unary_call.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/rpc/method.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/transport/calls/transport_call.h"
#include "server/transport/grpc/connection_table.h"
#include "server/transport/grpc/event_loop.h"
#include "server/transport/grpc/raw_service.h"

namespace terrane {

// gRPC's objects for one call.
struct RawRpc {
  using UnaryWriter = grpc::ServerAsyncResponseWriter<grpc::ByteBuffer>;
  using Writer = grpc::ServerAsyncWriter<grpc::ByteBuffer>;
  using ReaderWriter =
      grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  grpc::ServerContext context;
  grpc::ByteBuffer request;
  std::variant<std::monostate, UnaryWriter, Writer, ReaderWriter> io;
};

// One call, from when it is requested until gRPC has returned all of its tags.
// Workers may keep it longer, as a CallContext.
class RawCall final : public TransportCall,
                      public std::enable_shared_from_this<RawCall> {
 public:
  RawCall(RawService& service, const Method& method,
          std::shared_ptr<EventLoop> loop);

  // Waits for the next call of the method. For the loop's thread only.
  void RequestCall();

  std::optional<std::string_view> GetAuthorization() const override;
  void Wake() override;
  void Abort() override;

 private:
  void OnEvicted(const absl::Status& status) override;

  void OnStarted(bool ok);
  absl::Status Admit();
  void Read();
  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnDone();

  // Delivers the received request, if any, and pulls the stream, when it is the
  // turn of the call's account.
  void ScheduleWork();
  void DeliverRequest(bool ok);
  void PumpStream();
  // Replaces the stream with one that ends with `status`.
  void Fail(const absl::Status& status);
  void Cancel();
  void EndIfIdle();
  void End();

  RawService& service_;
  const Method& method_;
  const std::shared_ptr<EventLoop> loop_;
  std::shared_ptr<RawCall> self_;  // Set while gRPC holds any tag.
  std::optional<RawRpc> rpc_;
  std::shared_ptr<ConnectionTable::Entry> table_entry_;  // Null if in-process.
  Quota::Lease idle_stream_lease_;
  std::unique_ptr<Stream> stream_;       // Set while there is more to send.
  std::shared_ptr<void> request_timer_;  // Set until the first request.
  std::shared_ptr<void> send_guard_;     // Set during a write.
  std::optional<bool> read_result_;      // Set until DeliverRequest().
  bool started_ = false;
  bool scheduled_ = false;
  bool reading_ = false;
  bool requests_ended_ = false;
  bool writing_ = false;
  EventLoop::Event on_started_ = [this](bool ok) { OnStarted(ok); };
  EventLoop::Event on_read_ = [this](bool ok) { OnRead(ok); };
  EventLoop::Event on_written_ = [this](bool ok) { OnWritten(ok); };
  EventLoop::Event on_done_ = [this](bool) { OnDone(); };
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_RAW_CALL_H_
