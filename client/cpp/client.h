#ifndef TERRANE_CLIENT_CPP_CLIENT_H_
#define TERRANE_CLIENT_CPP_CLIENT_H_

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/edit_messages.pb.h"
#include "terrane/v1/saved_world_messages.pb.h"
#include "terrane/v1/token_messages.pb.h"
#include "terrane/v1/world_messages.pb.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace terrane::client {

absl::Status FromGrpcStatus(const grpc::Status& status);

// Also keeps an overloaded server's retry delay, from the trailers of the
// finished call.
absl::Status FromGrpcStatus(const grpc::Status& status,
                            const grpc::ClientContext& context);

// True for UNAVAILABLE, and for the codes of a call that the server or a proxy
// dropped: CANCELLED, UNKNOWN and DEADLINE_EXCEEDED.
bool IsRetryable(const absl::Status& status);

// Whether the host of HOST:PORT is "localhost" or a numeric loopback address.
bool IsLoopback(const std::string& address);

// Returns a value for `EditRequest.request_id`: a timestamp and 96 random bits,
// in hexadecimal. Ascending ids share index pages in the server's store, which
// makes edits cheaper.
std::string GenerateRequestId();

// Encodes every byte other than letters, digits, "-", "_" and "." as %XX.
std::string PercentEncode(std::string_view text);

// Adds the header `terrane-world` to a call that has not started. A proxy uses
// it to select the replica that has the world cached.
void AddRoutingHeader(const v1::WorldRef& world, grpc::ClientContext& context);

// How long overload is retried for a call with no timeout.
inline constexpr std::chrono::seconds kDefaultRetryTimeout(30);

// Blocking calls to a Terrane server. Thread-safe and cheap to copy.
//
// A call that has not finished after `timeout` returns DEADLINE_EXCEEDED. One
// that an overloaded server rejects is retried until then, after the delay that
// the server states.
class Client {
 public:
  using Timeout = std::chrono::milliseconds;
  static constexpr Timeout kNoTimeout = Timeout::max();

  // `address` is HOST:PORT or tls://HOST:PORT. The client has its own
  // connection, opened by the first call; an unreachable server returns
  // UNAVAILABLE. A non-empty `token` is sent with every call.
  static Client Connect(const std::string& address,
                        std::string_view token = "");

  explicit Client(std::shared_ptr<grpc::Channel> channel,
                  std::string_view token = "");

  absl::StatusOr<v1::World> DescribeWorld(const v1::WorldRef& world,
                                          Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::Chunk> GetChunk(const v1::GetChunkRequest& request,
                                     Timeout timeout = kNoTimeout) const;
  // Calls `callback` for each chunk as it arrives. An error from `callback`
  // cancels the call and is returned.
  absl::Status GetChunks(
      const v1::GetChunksRequest& request,
      absl::FunctionRef<absl::Status(const v1::Chunk&)> callback,
      Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::LocateResponse> Locate(const v1::LocateRequest& request,
                                            Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::RenderMapResponse> RenderMap(
      const v1::RenderMapRequest& request, Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::ListRecipesResponse> ListRecipes(
      const v1::ListRecipesRequest& request,
      Timeout timeout = kNoTimeout) const;

  // Generates a `request_id` if the request has none, and retries IsRetryable()
  // errors until `timeout`. The edit is applied at most once.
  absl::StatusOr<v1::EditResponse> Edit(
      v1::EditRequest request,
      Timeout timeout = std::chrono::seconds(10)) const;

  absl::StatusOr<v1::CreateWorldResponse> CreateWorld(
      const v1::CreateWorldRequest& request,
      Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::ListWorldsResponse> ListWorlds(
      const v1::ListWorldsRequest& request, Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::UpdateWorldResponse> UpdateWorld(
      const v1::UpdateWorldRequest& request,
      Timeout timeout = kNoTimeout) const;
  absl::Status DeleteWorld(const std::string& name,
                           Timeout timeout = kNoTimeout) const;
  // Calls `callback` for each fragment of the backup. An error from `callback`
  // cancels the call and is returned.
  absl::Status BackupWorld(
      const std::string& name,
      absl::FunctionRef<absl::Status(std::string_view)> callback,
      Timeout timeout = kNoTimeout) const;
  // `next` returns the backup in fragments of up to 1 MiB, then an empty
  // string. The call is never retried.
  absl::StatusOr<v1::RestoreWorldResponse> RestoreWorld(
      const std::string& name,
      absl::FunctionRef<absl::StatusOr<std::string>()> next,
      Timeout timeout = kNoTimeout) const;

  absl::StatusOr<v1::CreateTokenResponse> CreateToken(
      const v1::CreateTokenRequest& request,
      Timeout timeout = kNoTimeout) const;
  absl::StatusOr<v1::RevokeTokensResponse> RevokeTokens(
      const v1::RevokeTokensRequest& request,
      Timeout timeout = kNoTimeout) const;

  // Returns OK if the server reports SERVING within `timeout`.
  absl::Status CheckHealth(Timeout timeout) const;

  // For making asynchronous calls with the generated stubs.
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  // Adds the token to such a call, before it starts.
  void Authorize(grpc::ClientContext& context) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string authorization_;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_CLIENT_H_
