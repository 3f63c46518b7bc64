// The baseline for serving, the no-op RPC: a gRPC server with one completion
// queue that returns the same 900 bytes for every GetChunk. It also implements
// DescribeWorld, so that `terrane load` can drive it.

#include <iostream>
#include <memory>
#include <optional>
#include <string>

#include "absl/synchronization/mutex.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane {
namespace {

constexpr int kSide = 30;
constexpr int kPendingCallCount = 64;

// DescribeWorld and GetChunks are called once, before the measurement.
class SetupService : public v1::ChunkService::Service {
  grpc::Status DescribeWorld(grpc::ServerContext*,
                             const v1::DescribeWorldRequest*,
                             v1::DescribeWorldResponse* response) override {
    v1::World& world = *response->mutable_world();
    world.set_chunk_width(kSide);
    world.set_chunk_height(kSide);
    world.add_layers()->set_bytes_per_tile(1);
    return grpc::Status::OK;
  }
  grpc::Status GetChunks(grpc::ServerContext*, const v1::GetChunksRequest*,
                         grpc::ServerWriter<v1::GetChunksResponse>*) override {
    return grpc::Status::OK;
  }
};
using NoOpService = v1::ChunkService::WithRawMethod_GetChunk<SetupService>;

struct Rpc {
  grpc::ServerContext context;
  grpc::ByteBuffer request;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder{&context};
};

struct Call {
  void RequestNext(NoOpService& service, grpc::ServerCompletionQueue* queue) {
    rpc.emplace();
    responded = false;
    service.RequestGetChunk(&rpc->context, &rpc->request, &rpc->responder,
                            queue, queue, this);
  }

  std::optional<Rpc> rpc;
  bool responded = false;
};

void Serve() {
  // Use the settings of `terrane serve`, so that only its own work differs.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);

  NoOpService service;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                           &port);
  builder.RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  std::cerr << "serving gRPC on 127.0.0.1:" + std::to_string(port) + "\n";

  v1::GetChunkResponse response;
  response.mutable_chunk()->set_encoding(v1::ENCODING_NONE);
  response.mutable_chunk()->mutable_tiles()->resize(kSide * kSide);
  const grpc::Slice reply(response.SerializeAsString());

  Call calls[kPendingCallCount];
  for (Call& call : calls) call.RequestNext(service, queue.get());
  void* tag = nullptr;
  bool ok = false;
  while (queue->Next(&tag, &ok)) {
    Call& call = *static_cast<Call*>(tag);
    if (call.responded || !ok) {
      call.RequestNext(service, queue.get());
    } else {
      call.responded = true;
      call.rpc->responder.Finish(grpc::ByteBuffer(&reply, 1), grpc::Status::OK,
                                 &call);
    }
  }
}

}  // namespace
}  // namespace terrane

int main() { terrane::Serve(); }
