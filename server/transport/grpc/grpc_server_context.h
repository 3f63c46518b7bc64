#ifndef TERRANE_SERVER_TRANSPORT_GRPC_GRPC_SERVER_CONTEXT_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_GRPC_SERVER_CONTEXT_H_

#include <cstdint>

#include "server/rpc/quota.h"
#include "server/transport/grpc/connection_table.h"
#include "server/transport/listener/port_options.h"

namespace terrane {

// The state that all calls on the gRPC port share.
struct GrpcServerContext {
  // The memory that gRPC allocates for an open call.
  static constexpr int64_t kCallBytes = int64_t{16} << 10;

  bool is_in_process() const { return port.address.empty(); }

  const PortOptions port;
  ConnectionTable connections;
  // Limits the streams that no quota of the service covers: those that have not
  // sent their first request, and those of the health and reflection services.
  Quota idle_stream_quota{
      {.limit = static_cast<int64_t>(port.memory_bytes) / 4 / kCallBytes,
       .unit = "idle gRPC streams",
       .metric_label = "idle gRPC streams"}};
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_GRPC_SERVER_CONTEXT_H_
