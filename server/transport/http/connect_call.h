#ifndef TERRANE_SERVER_TRANSPORT_HTTP_CONNECT_CALL_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_CONNECT_CALL_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/rpc/method.h"
#include "server/rpc/stream.h"
#include "server/transport/http/codec.h"
#include "server/transport/http/messages.h"

namespace terrane::http {

// The Connect protocol's request parsing and response framing for one call. It
// does no I/O.
class ConnectCall {
 public:
  // Returns the call that the header of `request` describes, or the response
  // that rejects it.
  static std::variant<ConnectCall, Response> Parse(const Method& method,
                                                   const Request& request);

  const Method& method() const { return *method_; }
  Codec codec() const { return codec_; }
  bool IsStreaming() const { return !IsUnary(*method_->descriptor); }
  const std::optional<std::chrono::milliseconds>& timeout() const {
    return timeout_;
  }
  absl::Status CheckBodySize(size_t bytes) const {
    return CheckRequestSize(bytes, max_request_bytes_, codec_);
  }

  // Returns the response to a call that cannot start. For a streaming method,
  // its HTTP status is 200.
  Response MakeRejection(const absl::Status& error) const;

  // Returns the message, in codec(). `request` must be complete.
  absl::StatusOr<std::string> ExtractMessage(Request& request);

  Response MakeUnaryResponse(const Request& request, Stream::PullResult result,
                             bool reply_is_immutable) const;

  // A streaming response is a header, followed by one body fragment for each
  // PullResult.
  Response MakeStreamHeader() const;
  static std::string MakeStreamFragment(const Stream::PullResult& result);

 private:
  explicit ConnectCall(const Method& method) : method_(&method) {}

  std::string GetContentType(Codec codec) const;
  // Returns the error response, if the query is invalid.
  std::optional<Response> ParseQueryParameters(const Request& request);
  absl::Status ParseHeaders(const Request& request);

  const Method* method_;
  size_t max_request_bytes_ = 0;
  Codec codec_ = Codec::kProto;
  std::optional<std::string> query_message_;  // Set for a GET.
  std::optional<std::chrono::milliseconds> timeout_;
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_CONNECT_CALL_H_
