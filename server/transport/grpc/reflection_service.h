#ifndef TERRANE_SERVER_TRANSPORT_GRPC_REFLECTION_SERVICE_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_REFLECTION_SERVICE_H_

#include <set>
#include <string>
#include <vector>

#include "server/rpc/method.h"

namespace terrane {

// Returns the methods of server reflection, v1 and v1alpha, which list
// `service_names` and themselves. gRPC 1.51's own implementation has only
// v1alpha, and starts a thread for each call.
std::vector<Method> MakeReflectionMethods(std::set<std::string> service_names);

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_REFLECTION_SERVICE_H_
