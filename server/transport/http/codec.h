#ifndef TERRANE_SERVER_TRANSPORT_HTTP_CODEC_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_CODEC_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/rpc/method.h"
#include "server/rpc/stream.h"

namespace terrane::http {

// The serialization format of a client's messages. The service uses only
// kProto.
enum class Codec : uint8_t { kProto, kJson };

// Fails if a request of at least `bytes` is too large. `limit` is the method's
// limit for kProto.
absl::Status CheckRequestSize(size_t bytes, size_t limit, Codec codec);

// Converts a JSON request to binary protobuf. A megabyte can take 0.3 s.
absl::StatusOr<std::string> ConvertJsonRequest(const Method& method,
                                               std::string_view json);

// Converts the message in `result`, if any, to `codec`. On an error, `result`
// becomes kEnd.
void EncodeReply(const Method& method, Codec codec, Stream::PullResult& result);

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_CODEC_H_
