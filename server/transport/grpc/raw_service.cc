#include "server/transport/grpc/raw_service.h"

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/format.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpc/reflection/v1/reflection.grpc.pb.h"
#include "grpc/reflection/v1alpha/reflection.grpc.pb.h"
#include "server/transport/grpc/raw_call.h"
#include "terrane/v1/chunk_service.grpc.pb.h"
#include "terrane/v1/world_service.grpc.pb.h"

namespace terrane {
namespace {

// The number of calls of each method that a loop requests in advance.
constexpr int kRequestedCallCount = 8;

}  // namespace

// Derives from a service class that protoc generated, which declares the
// methods to gRPC. It does by method index what the generated WithRawMethod_
// mixins do by name. Unlike grpc::AsyncGenericService, this delivers a unary
// request with its call, without a separate read.
template <typename GeneratedService>
class RawService::Adapter final : public RawService,
                                  private GeneratedService::Service {
 public:
  explicit Adapter(GrpcServerContext& server)
      : RawService(server,
                   std::string_view(GeneratedService::service_full_name())
                       .starts_with("grpc.")) {}

  void AddRawMethod(Method method) override {
    this->MarkMethodRaw(method.descriptor->index());
    raw_methods_.push_back(std::move(method));
  }

  void RegisterWith(grpc::ServerBuilder& builder) override {
    builder.RegisterService(this);
  }

  void RequestRpc(const google::protobuf::MethodDescriptor& method, RawRpc& rpc,
                  grpc::ServerCompletionQueue* queue, void* tag) override {
    grpc::ServerContext* const context = &rpc.context;
    if (method.client_streaming()) {
      // On the wire, a stream of one reply is the same as a single reply.
      this->RequestAsyncBidiStreaming(
          method.index(), context,
          &rpc.io.emplace<RawRpc::ReaderWriter>(context), queue, queue, tag);
    } else if (method.server_streaming()) {
      this->RequestAsyncServerStreaming(
          method.index(), context, &rpc.request,
          &rpc.io.emplace<RawRpc::Writer>(context), queue, queue, tag);
    } else {
      this->RequestAsyncUnary(method.index(), context, &rpc.request,
                              &rpc.io.emplace<RawRpc::UnaryWriter>(context),
                              queue, queue, tag);
    }
  }
};

absl::StatusOr<std::unique_ptr<RawService>> RawService::Create(
    const google::protobuf::ServiceDescriptor& descriptor,
    GrpcServerContext& server) {
  std::unique_ptr<RawService> service;
  const auto try_create = [&]<typename Generated>() {
    if (descriptor.full_name() == Generated::service_full_name())
      service = std::make_unique<Adapter<Generated>>(server);
  };
  try_create.operator()<v1::ChunkService>();
  try_create.operator()<v1::WorldService>();
  try_create.operator()<grpc::health::v1::Health>();
  try_create.operator()<grpc::reflection::v1::ServerReflection>();
  try_create.operator()<grpc::reflection::v1alpha::ServerReflection>();
  if (service != nullptr) return service;
  return absl::InternalError(
      Format("RawService::Create() has no generated class for {}",
             descriptor.full_name()));
}

void RawService::Serve(const std::shared_ptr<EventLoop>& loop) {
  for (const Method& method : raw_methods_) {
    for (int i = 0; i < kRequestedCallCount; ++i)
      std::make_shared<RawCall>(*this, method, loop)->RequestCall();
  }
}

}  // namespace terrane
