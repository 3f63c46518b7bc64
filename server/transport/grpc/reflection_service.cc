#include "server/transport/grpc/reflection_service.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "grpc/reflection/v1/reflection.pb.h"
#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "server/rpc/stream.h"

namespace terrane {
namespace {

// The messages of v1alpha have the same wire format.
using grpc::reflection::v1::ServerReflectionRequest;
using grpc::reflection::v1::ServerReflectionResponse;

void SetReflectionError(absl::StatusCode code, const char* message,
                        ServerReflectionResponse& response) {
  response.mutable_error_response()->set_error_code(static_cast<int>(code));
  response.mutable_error_response()->set_error_message(message);
}

// Adds `file`, which may be null, and its transitive dependencies.
void AddFileDescriptors(const google::protobuf::FileDescriptor* file,
                        ServerReflectionResponse& response) {
  if (file == nullptr) {
    SetReflectionError(absl::StatusCode::kNotFound,
                       "no such file, symbol or extension", response);
    return;
  }
  std::vector files = {file};
  for (size_t i = 0; i < files.size(); ++i) {
    google::protobuf::FileDescriptorProto proto;
    files[i]->CopyTo(&proto);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(
        proto.SerializeAsString());
    for (int j = 0; j < files[i]->dependency_count(); ++j) {
      if (!std::ranges::contains(files, files[i]->dependency(j)))
        files.push_back(files[i]->dependency(j));
    }
  }
}

ServerReflectionResponse MakeReflectionResponse(
    const ServerReflectionRequest& request,
    const std::set<std::string>& service_names) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  ServerReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  switch (request.message_request_case()) {
    case ServerReflectionRequest::kListServices:
      for (const std::string& name : service_names)
        response.mutable_list_services_response()->add_service()->set_name(
            name);
      break;
    case ServerReflectionRequest::kFileByFilename:
      AddFileDescriptors(pool.FindFileByName(request.file_by_filename()),
                         response);
      break;
    case ServerReflectionRequest::kFileContainingSymbol:
      AddFileDescriptors(
          pool.FindFileContainingSymbol(request.file_containing_symbol()),
          response);
      break;
    // The served files are proto3, and declare no extensions.
    case ServerReflectionRequest::kFileContainingExtension:
      AddFileDescriptors(nullptr, response);
      break;
    case ServerReflectionRequest::kAllExtensionNumbersOfType:
      if (const std::string& type = request.all_extension_numbers_of_type();
          pool.FindMessageTypeByName(type) != nullptr) {
        response.mutable_all_extension_numbers_response()->set_base_type_name(
            type);
      } else {
        SetReflectionError(absl::StatusCode::kNotFound, "no such message type",
                           response);
      }
      break;
    case ServerReflectionRequest::MESSAGE_REQUEST_NOT_SET:
      SetReflectionError(absl::StatusCode::kInvalidArgument,
                         "`message_request` is not set", response);
      break;
  }
  return response;
}

class ReflectionStream final : public Stream {
 public:
  explicit ReflectionStream(const std::set<std::string>& service_names)
      : service_names_(service_names) {}

  PullResult Pull() override { return std::exchange(next_, {}); }

  bool IsReadyForRequest() const override {
    return next_.kind == PullResult::Kind::kWait;
  }

  void OnRequest(std::string_view bytes) override {
    ServerReflectionRequest request;
    if (absl::Status status = ParseRequest(bytes, kMaxRequestBytes, request);
        !status.ok()) {
      next_ = {.kind = PullResult::Kind::kEnd, .status = std::move(status)};
      return;
    }
    next_ = {
        PullResult::Kind::kMessage,
        MakeReflectionResponse(request, service_names_).SerializeAsString()};
  }

  void OnHalfClose() override { next_ = {.kind = PullResult::Kind::kEnd}; }

 private:
  const std::set<std::string>& service_names_;
  PullResult next_;
};

}  // namespace

std::vector<Method> MakeReflectionMethods(std::set<std::string> service_names) {
  const google::protobuf::ServiceDescriptor* const services[] = {
      ServerReflectionRequest::descriptor()->file()->service(0),
      grpc::reflection::v1alpha::ServerReflectionRequest::descriptor()
          ->file()
          ->service(0)};
  for (const auto* service : services)
    service_names.emplace(service->full_name());
  const auto start = [service_names = std::move(service_names)](
                         const CallContextPtr&,
                         std::string_view request) -> StreamOr {
    auto stream = std::make_unique<ReflectionStream>(service_names);
    stream->OnRequest(request);
    return stream;
  };
  return {{services[0]->method(0), start}, {services[1]->method(0), start}};
}

}  // namespace terrane
