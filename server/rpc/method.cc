#include "server/rpc/method.h"

#include "common/format.h"

namespace terrane {

std::string Method::GetPath() const {
  return Format("/{}/{}", descriptor->service()->full_name(),
                descriptor->name());
}

const google::protobuf::MethodDescriptor* FindMethodDescriptor(
    const std::string& name) {
  return google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
      name);
}

absl::Status ParseRequest(std::string_view bytes, size_t max_bytes,
                          google::protobuf::Message& request) {
  if (bytes.size() > max_bytes) {
    return absl::ResourceExhaustedError(Format(
        "the request is {} bytes; the limit is {}", bytes.size(), max_bytes));
  }
  if (!request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::InvalidArgumentError(Format(
        "the request is not a valid {}, or has a string that is not UTF-8",
        request.GetTypeName()));
  }
  return absl::OkStatus();
}

}  // namespace terrane
