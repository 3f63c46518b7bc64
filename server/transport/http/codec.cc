#include "server/transport/http/codec.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/utf8.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/type_resolver_util.h"
#include "server/rpc/stream.h"

namespace terrane::http {
namespace {

namespace util = google::protobuf::util;

constexpr char kTypePrefix[] = "type.googleapis.com";
constexpr size_t kJsonSizeFactor = 4;
// Twice the maximum number of tiles in an edit, or of chunks in a `look`.
constexpr int kMaxJsonContainers = 32'768;

util::TypeResolver* GetTypeResolver() {
  static util::TypeResolver* const resolver =
      util::NewTypeResolverForDescriptorPool(
          kTypePrefix, google::protobuf::DescriptorPool::generated_pool());
  return resolver;
}

std::string GetTypeUrl(const google::protobuf::Descriptor& type) {
  return absl::StrCat(kTypePrefix, "/", type.full_name());
}

// Protobuf 3.21 limits the nesting depth of objects but not of arrays, and
// allocates 300 bytes for each open one. Its parser accepts both kinds of
// quote.
absl::Status CheckJsonContainerCount(std::string_view json) {
  int container_count = 0;
  char quote = 0;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (quote != 0) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if ((c == '[' || c == '{') &&
               ++container_count > kMaxJsonContainers) {
      return absl::ResourceExhaustedError(
          Format("the request exceeds the limit of {} JSON objects and arrays",
                 kMaxJsonContainers));
    }
  }
  return absl::OkStatus();
}

using google::protobuf::FieldDescriptor;
using google::protobuf::Value;

// Each of these returns the path, relative to its argument, of a string field
// that has a number or a boolean.
std::optional<std::string> FindUnquotedMember(
    const google::protobuf::Descriptor& type, const Value& object);

std::optional<std::string> FindUnquotedValue(const FieldDescriptor& field,
                                             const Value& value) {
  const auto& elements = value.list_value().values();
  for (int i = 0; i < elements.size(); ++i) {
    if (const auto path = FindUnquotedValue(field, elements[i]))
      return Format("[{}]{}", i, *path);
  }
  if (field.message_type() != nullptr)
    return FindUnquotedMember(*field.message_type(), value);
  if (field.type() == FieldDescriptor::TYPE_STRING &&
      (value.has_number_value() || value.has_bool_value()))
    return "";
  return std::nullopt;
}

std::optional<std::string> FindUnquotedMember(
    const google::protobuf::Descriptor& type, const Value& object) {
  std::map<std::string, const Value*> members;  // For a deterministic order.
  for (const auto& [name, value] : object.struct_value().fields())
    members.emplace(name, &value);
  for (const auto& [name, value] : members) {
    const FieldDescriptor* field = type.map_value();
    if (field == nullptr) field = type.FindFieldByName(name);
    if (field == nullptr) field = type.FindFieldByCamelcaseName(name);
    if (field == nullptr) continue;
    if (const auto path = FindUnquotedValue(*field, *value))
      return Format(".{}{}", name, *path);
  }
  return std::nullopt;
}

// Improves on protobuf's `message` for an unquoted value, which names neither
// the remedy nor a map's key.
std::string DescribeJsonError(const google::protobuf::Descriptor& type,
                              std::string_view json, std::string message) {
  Value root;
  if (!util::JsonStringToMessage({json.data(), json.size()}, &root).ok())
    return message;
  const std::optional<std::string> path = FindUnquotedMember(type, root);
  return path ? Format("{} must be a string: quote its value", path->substr(1))
              : std::move(message);
}

}  // namespace

absl::Status CheckRequestSize(size_t bytes, size_t limit, Codec codec) {
  if (codec == Codec::kJson) limit *= kJsonSizeFactor;
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      Format("the request exceeds the limit of {} bytes", limit));
}

absl::StatusOr<std::string> ConvertJsonRequest(const Method& method,
                                               std::string_view json) {
  json = StripByteOrderMark(json);
  TERRANE_RETURN_IF_ERROR(CheckJsonContainerCount(json));
  const google::protobuf::Descriptor& type = *method.descriptor->input_type();
  std::string binary;
  const auto status = util::JsonToBinaryString(
      GetTypeResolver(), GetTypeUrl(type), {json.data(), json.size()}, &binary);
  if (status.ok()) return binary;
  return absl::InvalidArgumentError(
      Format("invalid JSON for {}: {}", type.name(),
             DescribeJsonError(type, json, std::string(status.message()))));
}

void EncodeReply(const Method& method, Codec codec,
                 Stream::PullResult& result) {
  if (codec == Codec::kProto || !result.has_message()) return;
  const std::string binary = std::exchange(result.message, {});
  const auto status = util::BinaryToJsonString(
      GetTypeResolver(), GetTypeUrl(*method.descriptor->output_type()), binary,
      &result.message);
  if (status.ok()) return;
  result = {.kind = Stream::PullResult::Kind::kEnd,
            .status = absl::InternalError(std::string(status.message()))};
}

}  // namespace terrane::http
