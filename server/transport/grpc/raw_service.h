#ifndef TERRANE_SERVER_TRANSPORT_GRPC_RAW_SERVICE_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_RAW_SERVICE_H_

#include <deque>
#include <memory>

#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/method.h"
#include "server/transport/grpc/event_loop.h"
#include "server/transport/grpc/grpc_server_context.h"

namespace terrane {

struct RawRpc;

// A gRPC service whose methods receive and send serialized messages: the
// adapter between completion queues and Streams.
class RawService {
 public:
  // Fails if no generated service class is registered for `descriptor`.
  static absl::StatusOr<std::unique_ptr<RawService>> Create(
      const google::protobuf::ServiceDescriptor& descriptor,
      GrpcServerContext& server);
  virtual ~RawService() = default;

  GrpcServerContext& server() const { return server_; }
  // Whether this is the health or the reflection service.
  bool is_built_in() const { return is_built_in_; }

  // Call these in order, before the server is built.
  virtual void AddRawMethod(Method method) = 0;
  virtual void RegisterWith(grpc::ServerBuilder& builder) = 0;

  // Accepts calls until the server shuts down. For the loop's thread only.
  void Serve(const std::shared_ptr<EventLoop>& loop);

  // Asks gRPC to fill `rpc` with the next call of `method`, and then to return
  // `tag` on `queue`.
  virtual void RequestRpc(const google::protobuf::MethodDescriptor& method,
                          RawRpc& rpc, grpc::ServerCompletionQueue* queue,
                          void* tag) = 0;

 private:
  template <typename GeneratedService>
  class Adapter;

  RawService(GrpcServerContext& server, bool is_built_in)
      : server_(server), is_built_in_(is_built_in) {}

  GrpcServerContext& server_;
  const bool is_built_in_;
  // A deque, because calls keep references to the elements.
  std::deque<Method> raw_methods_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_RAW_SERVICE_H_
