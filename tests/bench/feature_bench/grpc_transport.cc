#include <stdexcept>

#include "client/cpp/client.h"
#include "grpcpp/channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "terrane/v1/chunk_service.grpc.pb.h"
#include "tests/bench/feature_bench/transport.h"

namespace terrane::bench {
namespace {

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(const std::string& address, const std::string& token)
      : client_(client::Client::Connect(address, token)) {}
  ~GrpcTransport() override { watch_context_.TryCancel(); }

  void Call(const google::protobuf::MethodDescriptor& method,
            const google::protobuf::Message& request) override {
    grpc::ClientContext context;
    client_.Authorize(context);
    const grpc::Slice slice(request.SerializeAsString());
    grpc::ByteBuffer bytes(&slice, 1);
    grpc::GenericStub stub(client_.channel());
    grpc::Status status;
    if (method.server_streaming()) {
      const auto call =
          stub.PrepareCall(&context, GetMethodPath(method), &queue_);
      call->StartCall(this);
      WaitForCompletion();
      call->WriteLast(bytes, {}, this);
      while (WaitForCompletion()) call->Read(&bytes, this);
      call->Finish(&status, this);
      WaitForCompletion();
    } else {
      const auto call = stub.PrepareUnaryCall(&context, GetMethodPath(method),
                                              bytes, &queue_);
      call->StartCall();
      call->Finish(&bytes, &status, this);
      WaitForCompletion();
    }
    if (!status.ok()) throw std::runtime_error(status.error_message());
  }

  void SendLook(const v1::WatchRequest& request) override {
    if (!watch_) {
      client_.Authorize(watch_context_);
      watch_ = v1::ChunkService::Stub(client_.channel()).Watch(&watch_context_);
    }
    watch_->Write(request);
    for (v1::WatchResponse response; !response.has_complete_look();) {
      if (!watch_->Read(&response))
        throw std::runtime_error(watch_->Finish().error_message());
    }
  }

 private:
  bool WaitForCompletion() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  client::Client client_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext watch_context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WatchRequest, v1::WatchResponse>>
      watch_;
};

}  // namespace

std::unique_ptr<Transport> ConnectGrpc(const std::string& address,
                                       const std::string& token) {
  return std::make_unique<GrpcTransport>(address, token);
}

}  // namespace terrane::bench
