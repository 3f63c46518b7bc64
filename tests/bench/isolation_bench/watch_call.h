#ifndef TERRANE_TESTS_BENCH_ISOLATION_BENCH_WATCH_CALL_H_
#define TERRANE_TESTS_BENCH_ISOLATION_BENCH_WATCH_CALL_H_

#include <memory>

#include "absl/status/status.h"
#include "client/cpp/client.h"
#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane::bench {

// A blocking Watch call. The destructor cancels it.
class WatchCall {
 public:
  explicit WatchCall(const client::Client& client) {
    client.Authorize(context_);
    stream_ = v1::ChunkService::NewStub(client.channel())->Watch(&context_);
  }
  WatchCall(const WatchCall&) = delete;
  ~WatchCall() { context_.TryCancel(); }

  bool Send(const v1::WatchRequest& request) { return stream_->Write(request); }

  bool Read() { return stream_->Read(&response_); }

  // Sends `request`, and reads until its views are complete. After a failure,
  // later calls return the same status.
  absl::Status Look(const v1::WatchRequest& request) {
    if (!status_.ok()) return status_;
    Send(request);
    while (Read()) {
      if (response_.has_complete_look()) return absl::OkStatus();
    }
    return status_ = client::FromGrpcStatus(stream_->Finish());
  }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WatchRequest, v1::WatchResponse>>
      stream_;
  v1::WatchResponse response_;
  absl::Status status_;
};

}  // namespace terrane::bench

#endif  // TERRANE_TESTS_BENCH_ISOLATION_BENCH_WATCH_CALL_H_
