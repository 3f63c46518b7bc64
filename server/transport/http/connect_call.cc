#include "server/transport/http/connect_call.h"

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/format.h"
#include "google/protobuf/descriptor.pb.h"
#include "server/rpc/stream.h"
#include "server/transport/http/responses.h"

namespace terrane::http {
namespace {

// In a stream, each message is preceded by a flags byte and a 4-byte length.
constexpr size_t kEnvelopeBytes = 5;
constexpr char kEndOfStream = 2;

std::string WrapInEnvelope(char flags, const std::string& message) {
  std::string fragment(kEnvelopeBytes, flags);
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&fragment[1]),
                               message.size());
  return fragment += message;
}

std::string MakeEndOfStream(const absl::Status& status) {
  return WrapInEnvelope(
      kEndOfStream,
      status.ok() ? "{}"
                  : absl::StrCat(R"({"error":)", FormatErrorJson(status), "}"));
}

absl::Status CompressionUnsupportedError() {
  return absl::UnimplementedError(
      "requests cannot be compressed: only \"identity\" is supported");
}

absl::StatusOr<std::string> UnwrapEnvelope(const std::string& body) {
  if (body.size() < kEnvelopeBytes ||
      boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(
          &body[1])) != body.size() - kEnvelopeBytes) {
    return absl::InvalidArgumentError(
        "the body must be one message, after a 0 byte and its length in 4 "
        "big-endian bytes");
  }
  if (body[0] != 0) return CompressionUnsupportedError();
  return body.substr(kEnvelopeBytes);
}

bool IsUncompressed(std::string_view encoding) {
  return encoding.empty() || encoding == "identity";
}

bool SupportsGet(const google::protobuf::MethodDescriptor& rpc) {
  return !rpc.server_streaming() &&
         rpc.options().idempotency_level() ==
             google::protobuf::MethodOptions::NO_SIDE_EFFECTS;
}

// Returns the content type without parameters such as "; charset=utf-8".
std::string GetMediaType(const Request& request) {
  const std::string_view type = ToStringView(request[Field::content_type]);
  std::string name =
      absl::AsciiStrToLower(std::string(type.substr(0, type.find(';'))));
  absl::StripAsciiWhitespace(&name);
  return name;
}

}  // namespace

std::variant<ConnectCall, Response> ConnectCall::Parse(const Method& method,
                                                       const Request& request) {
  const google::protobuf::MethodDescriptor& rpc = *method.descriptor;
  ConnectCall call(method);
  const std::string type = GetMediaType(request);
  if (type == call.GetContentType(Codec::kJson)) call.codec_ = Codec::kJson;
  const bool type_is_supported = type == call.GetContentType(call.codec_);
  if (rpc.client_streaming()) {
    const absl::Status error = absl::UnimplementedError(
        Format("{} needs gRPC{}", rpc.name(),
               rpc.server_streaming() ? " or a WebSocket" : ""));
    return type_is_supported ? call.MakeRejection(error)
                             : MakeErrorResponse(error);
  }
  if (request.method() == Verb::get && SupportsGet(rpc)) {
    if (auto rejection = call.ParseQueryParameters(request))
      return *std::move(rejection);
  } else if (request.method() != Verb::post) {
    return MakeMethodNotAllowedResponse(SupportsGet(rpc) ? "GET, POST"
                                                         : "POST");
  } else if (!type_is_supported) {
    return MakeErrorResponse(
        415, absl::InvalidArgumentError(
                 Format("the content-type is \"{}\"; it must be {} or {}", type,
                        call.GetContentType(Codec::kJson),
                        call.GetContentType(Codec::kProto))));
  }
  if (const absl::Status status = call.ParseHeaders(request); !status.ok())
    return call.MakeRejection(status);
  call.max_request_bytes_ =
      method.get_max_request_bytes(GetAuthorizationHeader(request));
  return call;
}

Response ConnectCall::MakeRejection(const absl::Status& error) const {
  return IsStreaming()
             ? MakeResponse(200, GetContentType(codec_), MakeEndOfStream(error))
             : MakeErrorResponse(error);
}

std::string ConnectCall::GetContentType(Codec codec) const {
  return absl::StrCat("application/", IsStreaming() ? "connect+" : "",
                      codec == Codec::kJson ? "json" : "proto");
}

absl::Status ConnectCall::ParseHeaders(const Request& request) {
  if (!IsUncompressed(ToStringView(request[Field::content_encoding])))
    return CompressionUnsupportedError();
  const std::string timeout(ToStringView(request["Connect-Timeout-Ms"]));
  if (timeout.empty()) return absl::OkStatus();
  constexpr size_t kMaxDigits = 10;
  uint64_t milliseconds = 0;
  if (timeout.size() > kMaxDigits ||
      !absl::SimpleAtoi(timeout, &milliseconds)) {
    return absl::InvalidArgumentError(
        "connect-timeout-ms must be an integer of at most 10 digits");
  }
  timeout_.emplace(milliseconds);
  return absl::OkStatus();
}

std::optional<Response> ConnectCall::ParseQueryParameters(
    const Request& request) {
  auto parsed = ParseQuery(ToStringView(request.target()));
  if (!parsed.ok()) return MakeRejection(parsed.status());
  auto& query = *parsed;
  if (!IsUncompressed(query["compression"]))
    return MakeRejection(CompressionUnsupportedError());
  const std::string encoding = query["encoding"];
  if (!query.contains("message") ||
      (encoding != "json" && encoding != "proto")) {
    return MakeErrorResponse(
        encoding.empty() || !query.contains("message") ? 400 : 415,
        absl::InvalidArgumentError(
            "a GET needs the parameters message, and encoding=json or proto"));
  }
  codec_ = encoding == "json" ? Codec::kJson : Codec::kProto;
  query_message_ = query["message"];
  if (query["base64"] == "1" &&
      !absl::WebSafeBase64Unescape(query["message"], &*query_message_)) {
    return MakeRejection(
        absl::InvalidArgumentError("the message is not URL-safe base64"));
  }
  return std::nullopt;
}

absl::StatusOr<std::string> ConnectCall::ExtractMessage(Request& request) {
  std::string message =
      std::move(query_message_ ? *query_message_ : request.body());
  if (IsStreaming()) return UnwrapEnvelope(message);
  return message;
}

Response ConnectCall::MakeUnaryResponse(const Request& request,
                                        Stream::PullResult result,
                                        bool reply_is_immutable) const {
  if (!result.has_message()) return MakeErrorResponse(result.status);
  Response response =
      MakeResponse(200, GetContentType(codec_), std::move(result.message));
  if (request.method() == Verb::get)
    AllowCaching(request, reply_is_immutable, response);
  return response;
}

Response ConnectCall::MakeStreamHeader() const {
  return MakeResponse(200, GetContentType(codec_), "");
}

std::string ConnectCall::MakeStreamFragment(const Stream::PullResult& result) {
  std::string fragment =
      result.has_message() ? WrapInEnvelope(0, result.message) : "";
  if (result.kind == Stream::PullResult::Kind::kMessage) return fragment;
  return fragment += MakeEndOfStream(result.status);
}

}  // namespace terrane::http
