#include "client/cpp/client.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "client/cpp/backoff.h"
#include "common/format.h"
#include "common/overload.h"
#include "common/status_macros.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "terrane/v1/chunk_service.grpc.pb.h"
#include "terrane/v1/world_service.grpc.pb.h"

namespace terrane::client {
namespace {

// The largest RenderMap image is 96 MiB if it is incompressible.
constexpr int kMaxReplyBytes = 128 << 20;

constexpr std::string_view kTlsScheme = "tls://";

std::string StripScheme(const std::string& address) {
  return address.substr(address.starts_with(kTlsScheme) ? kTlsScheme.size()
                                                        : 0);
}

using ChunkStub = v1::ChunkService::Stub;
using WorldStub = v1::WorldService::Stub;

template <typename Request>
v1::WorldRef GetWorldRef(const Request& request) {
  v1::WorldRef world;
  if constexpr (requires { request.world(); }) {
    world = request.world();
  } else if constexpr (requires { request.name(); }) {
    world.set_name(request.name());
  }
  return world;
}

absl::Status ToClientStatus(const Client& client, const grpc::Status& status,
                            const grpc::ClientContext& context) {
  if (status.error_code() != grpc::StatusCode::UNAVAILABLE ||
      client.channel()->GetState(/*try_to_connect=*/false) !=
          GRPC_CHANNEL_TRANSIENT_FAILURE)
    return FromGrpcStatus(status, context);
  return absl::UnavailableError(
      "cannot reach the server. Is it running? If it uses TLS, prefix its "
      "address with tls://. gRPC error: " +
      status.error_message());
}

bool IsOverloaded(const absl::Status& status) {
  return GetRetryDelay(status).has_value();
}

// The attempts of one call, which share a deadline.
class Attempts {
 public:
  explicit Attempts(Client::Timeout timeout) {
    if (timeout == Client::kNoTimeout) return;
    deadline_ = retry_deadline_ = Clock::now() + timeout;
  }

  void Prepare(const Client& client, const v1::WorldRef& world,
               grpc::ClientContext& context) const {
    client.Authorize(context);
    AddRoutingHeader(world, context);
    context.set_deadline(deadline_);
  }

  // Restarts the period of retries, for a stream that has made progress.
  void RecordProgress() {
    retry_deadline_ = std::min(
        deadline_,
        std::max(retry_deadline_, Clock::now() + kDefaultRetryTimeout));
  }

  // Returns false at once if there is no time for a retry after `error`.
  bool WaitForRetry(const absl::Status& error) {
    if (!backoff_) backoff_.emplace(std::chrono::seconds(1));
    const Backoff::Duration delay = backoff_->NextDelay(error);
    if (Clock::now() + delay > retry_deadline_) return false;
    std::this_thread::sleep_for(delay);
    return true;
  }

 private:
  using Clock = std::chrono::system_clock;  // As gRPC's deadlines require.

  Clock::time_point deadline_ = Clock::time_point::max();
  Clock::time_point retry_deadline_ = Clock::now() + kDefaultRetryTimeout;
  std::optional<Backoff> backoff_;  // Seeding it costs a system call.
};

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> CallUnary(
    const Client& client,
    grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                 Response*),
    const Request& request, Client::Timeout timeout,
    bool (*should_retry)(const absl::Status&) = IsOverloaded) {
  for (Attempts attempts(timeout);;) {
    grpc::ClientContext context;
    attempts.Prepare(client, GetWorldRef(request), context);
    Response response;
    const grpc::Status status =
        (Stub(client.channel()).*method)(&context, request, &response);
    if (status.ok()) return response;
    absl::Status error = ToClientStatus(client, status, context);
    if (!should_retry(error) || !attempts.WaitForRetry(error)) return error;
  }
}

// Makes one attempt. `callback_status` is the error that cancelled it, if any.
template <typename Stub, typename Request, typename Response, typename Callback>
absl::Status ReadServerStream(
    const Client& client, const Attempts& attempts,
    std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
        grpc::ClientContext*, const Request&),
    const Request& request, absl::Status& callback_status, Callback callback) {
  grpc::ClientContext context;
  attempts.Prepare(client, GetWorldRef(request), context);
  Stub stub(client.channel());
  const auto reader = (stub.*method)(&context, request);
  for (Response response; reader->Read(&response);) {
    if (callback_status.ok()) callback_status = callback(response);
    if (!callback_status.ok()) context.TryCancel();
  }
  return ToClientStatus(client, reader->Finish(), context);
}

}  // namespace

bool IsLoopback(const std::string& address) {
  const std::string target = StripScheme(address);
  const std::string host = target.substr(0, target.rfind(':'));
  in_addr ipv4 = {};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ipv4) == 1 &&
          ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET);
}

std::string GenerateRequestId() {
  thread_local std::random_device random;
  const auto now = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  return Format("{:012x}{:08x}{:08x}{:08x}", now.count(), random(), random(),
                random());
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.') {
      encoded += static_cast<char>(c);
    } else {
      encoded += Format("%{:02X}", c);
    }
  }
  return encoded;
}

void AddRoutingHeader(const v1::WorldRef& world, grpc::ClientContext& context) {
  constexpr size_t kMaxKeyBytes = 64;
  // A valid WorldRef sets only one of these.
  const std::string key = PercentEncode(
      (world.name() + world.code() + world.seed()).substr(0, kMaxKeyBytes));
  if (!key.empty()) context.AddMetadata("terrane-world", key);
}

bool IsRetryable(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsUnknown(status) || absl::IsDeadlineExceeded(status);
}

absl::Status FromGrpcStatus(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

absl::Status FromGrpcStatus(const grpc::Status& status,
                            const grpc::ClientContext& context) {
  if (status.error_code() != grpc::StatusCode::UNAVAILABLE)
    return FromGrpcStatus(status);
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find("grpc-retry-pushback-ms");
  uint32_t delay_ms = 0;
  if (found == trailers.end() ||
      !absl::SimpleAtoi({found->second.data(), found->second.size()},
                        &delay_ms))
    return FromGrpcStatus(status);
  return OverloadedError(status.error_message(),
                         std::chrono::milliseconds(delay_ms));
}

Client Client::Connect(const std::string& address, std::string_view token) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  // Otherwise channels with equal arguments share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // With gRPC's defaults, a call on a half-open connection blocks forever, and
  // reconnection backs off for up to two minutes.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2'000);
  // Never send loopback traffic, which carries the token, to an HTTP proxy.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return Client(
      grpc::CreateCustomChannel(StripScheme(address),
                                address.starts_with(kTlsScheme)
                                    ? grpc::SslCredentials({})
                                    : grpc::InsecureChannelCredentials(),
                                arguments),
      token);
}

Client::Client(std::shared_ptr<grpc::Channel> channel, std::string_view token)
    : channel_(std::move(channel)) {
  if (token.empty()) return;
  authorization_ = "Bearer " + std::string(token);
  // gRPC aborts the process on metadata that is not printable ASCII. Once
  // escaped, it is an invalid token that the server rejects.
  if (!std::ranges::all_of(token, absl::ascii_isprint))
    authorization_ = absl::CHexEscape(authorization_);
}

void Client::Authorize(grpc::ClientContext& context) const {
  if (!authorization_.empty())
    context.AddMetadata("authorization", authorization_);
}

absl::StatusOr<v1::World> Client::DescribeWorld(const v1::WorldRef& world,
                                                Timeout timeout) const {
  v1::DescribeWorldRequest request;
  *request.mutable_world() = world;
  auto response = CallUnary(*this, &ChunkStub::DescribeWorld, request, timeout);
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_world());
}

absl::StatusOr<v1::Chunk> Client::GetChunk(const v1::GetChunkRequest& request,
                                           Timeout timeout) const {
  auto response = CallUnary(*this, &ChunkStub::GetChunk, request, timeout);
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_chunk());
}

absl::Status Client::GetChunks(
    const v1::GetChunksRequest& request,
    absl::FunctionRef<absl::Status(const v1::Chunk&)> callback,
    Timeout timeout) const {
  v1::GetChunksRequest remaining = request;
  int64_t delivered_count = 0;
  for (Attempts attempts(timeout);;) {
    // A retry starts at the row of the first chunk that was not delivered.
    int64_t skip_count = 0;
    if (delivered_count > 0) {
      const auto rows = static_cast<int32_t>(delivered_count / request.width());
      if (rows == request.height()) return absl::OkStatus();
      remaining.set_y(request.y() + rows);
      remaining.set_height(request.height() - rows);
      skip_count = delivered_count % request.width();
    }
    absl::Status callback_status;
    absl::Status status = ReadServerStream(
        *this, attempts, &ChunkStub::GetChunks, remaining, callback_status,
        [&](const v1::GetChunksResponse& batch) {
          for (const v1::Chunk& chunk : batch.chunks()) {
            if (skip_count-- > 0) continue;
            TERRANE_RETURN_IF_ERROR(callback(chunk));
            ++delivered_count;
          }
          if (skip_count < 0) attempts.RecordProgress();
          return absl::OkStatus();
        });
    if (!callback_status.ok()) return callback_status;
    if (!IsOverloaded(status) || !attempts.WaitForRetry(status)) return status;
  }
}

absl::StatusOr<v1::LocateResponse> Client::Locate(
    const v1::LocateRequest& request, Timeout timeout) const {
  return CallUnary(*this, &ChunkStub::Locate, request, timeout);
}

absl::StatusOr<v1::RenderMapResponse> Client::RenderMap(
    const v1::RenderMapRequest& request, Timeout timeout) const {
  return CallUnary(*this, &ChunkStub::RenderMap, request, timeout);
}

absl::StatusOr<v1::ListRecipesResponse> Client::ListRecipes(
    const v1::ListRecipesRequest& request, Timeout timeout) const {
  return CallUnary(*this, &WorldStub::ListRecipes, request, timeout);
}

absl::StatusOr<v1::EditResponse> Client::Edit(v1::EditRequest request,
                                              Timeout timeout) const {
  if (request.request_id().empty()) request.set_request_id(GenerateRequestId());
  return CallUnary(*this, &ChunkStub::Edit, request, timeout, IsRetryable);
}

absl::StatusOr<v1::CreateWorldResponse> Client::CreateWorld(
    const v1::CreateWorldRequest& request, Timeout timeout) const {
  return CallUnary(*this, &WorldStub::CreateWorld, request, timeout);
}

absl::StatusOr<v1::ListWorldsResponse> Client::ListWorlds(
    const v1::ListWorldsRequest& request, Timeout timeout) const {
  return CallUnary(*this, &WorldStub::ListWorlds, request, timeout);
}

absl::StatusOr<v1::UpdateWorldResponse> Client::UpdateWorld(
    const v1::UpdateWorldRequest& request, Timeout timeout) const {
  return CallUnary(*this, &WorldStub::UpdateWorld, request, timeout);
}

absl::Status Client::DeleteWorld(const std::string& name,
                                 Timeout timeout) const {
  v1::DeleteWorldRequest request;
  request.set_name(name);
  return CallUnary(*this, &WorldStub::DeleteWorld, request, timeout).status();
}

absl::Status Client::BackupWorld(
    const std::string& name,
    absl::FunctionRef<absl::Status(std::string_view)> callback,
    Timeout timeout) const {
  v1::BackupWorldRequest request;
  request.set_name(name);
  for (Attempts attempts(timeout);;) {
    bool has_started = false;
    absl::Status callback_status;
    absl::Status status = ReadServerStream(
        *this, attempts, &WorldStub::BackupWorld, request, callback_status,
        [&](const v1::BackupWorldResponse& fragment) {
          has_started = true;
          return callback(fragment.data());
        });
    if (!callback_status.ok()) return callback_status;
    // A retry would be of another snapshot, so it cannot continue a backup.
    if (has_started || !IsOverloaded(status) || !attempts.WaitForRetry(status))
      return status;
  }
}

absl::StatusOr<v1::RestoreWorldResponse> Client::RestoreWorld(
    const std::string& name,
    absl::FunctionRef<absl::StatusOr<std::string>()> next,
    Timeout timeout) const {
  grpc::ClientContext context;
  Attempts(timeout).Prepare(*this, {}, context);
  WorldStub stub(channel_);
  v1::RestoreWorldResponse response;
  const auto writer = stub.RestoreWorld(&context, &response);
  v1::RestoreWorldRequest request;
  request.set_name(name);
  absl::Status status;
  while (writer->Write(request)) {
    absl::StatusOr<std::string> fragment = next();
    status = fragment.status();
    if (!fragment.ok() || fragment->empty()) break;
    request.clear_name();
    request.set_data(*std::move(fragment));
  }
  if (status.ok()) {
    writer->WritesDone();
  } else {
    context.TryCancel();
  }
  status.Update(FromGrpcStatus(writer->Finish(), context));
  if (!status.ok()) return status;
  return response;
}

absl::StatusOr<v1::CreateTokenResponse> Client::CreateToken(
    const v1::CreateTokenRequest& request, Timeout timeout) const {
  return CallUnary(*this, &WorldStub::CreateToken, request, timeout);
}

absl::StatusOr<v1::RevokeTokensResponse> Client::RevokeTokens(
    const v1::RevokeTokensRequest& request, Timeout timeout) const {
  return CallUnary(*this, &WorldStub::RevokeTokens, request, timeout);
}

absl::Status Client::CheckHealth(Timeout timeout) const {
  namespace health = grpc::health::v1;
  const auto response = CallUnary(*this, &health::Health::Stub::Check,
                                  health::HealthCheckRequest(), timeout);
  if (!response.ok()) return response.status();
  return response->status() == health::HealthCheckResponse::SERVING
             ? absl::OkStatus()
             : absl::UnavailableError(
                   "the server is shutting down, or has not yet reached its "
                   "database");
}

}  // namespace terrane::client
