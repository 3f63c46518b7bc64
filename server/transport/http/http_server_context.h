#ifndef TERRANE_SERVER_TRANSPORT_HTTP_HTTP_SERVER_CONTEXT_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_HTTP_SERVER_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/base/thread_pool.h"
#include "server/rpc/method.h"
#include "server/rpc/quota.h"
#include "server/transport/http/origin_policy.h"
#include "server/transport/http/page.h"
#include "server/transport/listener/port_options.h"

namespace terrane::http {

inline constexpr size_t kMaxHeaderBytes = size_t{16} << 10;
// Requests up to this size are too cheap to charge to a quota or convert on a
// worker.
inline constexpr size_t kSmallRequestBytes = size_t{8} << 10;
// The total size of the larger requests that are being received or converted.
inline constexpr int64_t kMaxBufferedRequestBytes = int64_t{32} << 20;

// The state that all connections of the HTTP port share.
struct HttpServerContext {
  PortOptions port;
  OriginPolicy origin_policy;
  absl::flat_hash_map<std::string, Method> methods;  // By path.
  Pages pages;
  Quota request_buffer_quota{{.limit = kMaxBufferedRequestBytes,
                              .unit = "bytes of buffered requests",
                              .metric_label = "bytes of requests arriving"}};
  // These convert JSON requests that would block an I/O thread. A conversion
  // cannot be preempted, so the largest requests have a thread of their own.
  ThreadPool json_converter{1};
  ThreadPool large_json_converter{1};
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_HTTP_SERVER_CONTEXT_H_
