#ifndef TERRANE_SERVER_SERVICE_AUTH_ADMIN_TOKEN_H_
#define TERRANE_SERVER_SERVICE_AUTH_ADMIN_TOKEN_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/service/service_options.h"

namespace terrane {

// Returns the admin token that `options` specifies, or else the one in the data
// directory, which is generated if it is missing. The caller must already hold
// the data directory's lock.
absl::StatusOr<std::string> LoadOrCreateAdminToken(
    const ServiceOptions& options);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_ADMIN_TOKEN_H_
