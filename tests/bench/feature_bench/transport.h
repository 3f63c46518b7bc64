#ifndef TERRANE_TESTS_BENCH_FEATURE_BENCH_TRANSPORT_H_
#define TERRANE_TESTS_BENCH_FEATURE_BENCH_TRANSPORT_H_

#include <memory>
#include <string>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane::bench {

// A synchronous connection to a server. Every failure throws.
class Transport {
 public:
  virtual ~Transport() = default;

  // Reads every reply, and parses none.
  virtual void Call(const google::protobuf::MethodDescriptor& method,
                    const google::protobuf::Message& request) = 0;
  // Sends `request` on the connection's Watch call, and waits until the look is
  // complete.
  virtual void SendLook(const v1::WatchRequest& request) = 0;
};

std::unique_ptr<Transport> ConnectGrpc(const std::string& address,
                                       const std::string& token);
// Watch uses a WebSocket.
std::unique_ptr<Transport> ConnectHttp(const std::string& address,
                                       const std::string& token, bool json);

inline std::string GetMethodPath(
    const google::protobuf::MethodDescriptor& method) {
  return "/" + std::string(method.service()->full_name()) + "/" +
         std::string(method.name());
}

}  // namespace terrane::bench

#endif  // TERRANE_TESTS_BENCH_FEATURE_BENCH_TRANSPORT_H_
