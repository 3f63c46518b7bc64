#ifndef TERRANE_SERVER_RPC_METHOD_H_
#define TERRANE_SERVER_RPC_METHOD_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"

namespace terrane {

// The request size limit of a method that does not set its own.
inline constexpr size_t kMaxRequestBytes = size_t{16} << 10;

// One RPC method, on serialized messages. A transport serves a list of methods
// without knowing any by name.
struct Method {
  const google::protobuf::MethodDescriptor* descriptor;
  // Starts a call with its first request. Never blocks.
  std::function<StreamOr(const CallContextPtr&, std::string_view request)>
      start;
  // Optional. A transport holds the returned timer from the start of a
  // client-streaming call until its first request. The timer aborts an idle
  // call.
  std::function<std::shared_ptr<void>(const CallContextPtr&)>
      start_request_timer;
  // Returns the size above which `start` rejects a request with this
  // `authorization` header, so that a transport need not buffer it.
  std::function<size_t(std::optional<std::string_view> authorization)>
      get_max_request_bytes = [](auto) { return kMaxRequestBytes; };
  // Fails if `start` would reject every request with this `authorization`
  // header, so that a transport can skip an expensive conversion.
  std::function<absl::Status(std::optional<std::string_view> authorization)>
      preauthorize = [](auto) { return absl::OkStatus(); };

  // Returns a path such as "/terrane.v1.ChunkService/GetChunk".
  std::string GetPath() const;
};

inline bool IsUnary(const google::protobuf::MethodDescriptor& method) {
  return !method.client_streaming() && !method.server_streaming();
}

inline bool IsBidiStreaming(const google::protobuf::MethodDescriptor& method) {
  return method.client_streaming() && method.server_streaming();
}

// `name` is fully qualified, as in "terrane.v1.ChunkService.GetChunk".
const google::protobuf::MethodDescriptor* FindMethodDescriptor(
    const std::string& name);

// Fails if `bytes` is malformed or longer than `max_bytes`.
absl::Status ParseRequest(std::string_view bytes, size_t max_bytes,
                          google::protobuf::Message& request);

// Returns a method that needs no authorization. `state` is passed to `handler`
// on each call, and must outlive the method.
template <typename State, typename Request>
Method MakeMethod(const std::string& name, State& state,
                  StreamOr (*handler)(State&, const CallContextPtr&, Request)) {
  return {
      FindMethodDescriptor(name),
      [&state, handler](const CallContextPtr& call,
                        std::string_view bytes) -> StreamOr {
        Request request;
        TERRANE_RETURN_IF_ERROR(ParseRequest(bytes, kMaxRequestBytes, request));
        return handler(state, call, std::move(request));
      }};
}

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_METHOD_H_
