#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_URL_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_URL_H_

#include <string>

#include "absl/status/status.h"

// Interprets a libpq connection URL, together with libpq's environment.
namespace terrane::store {

// Returns INVALID_ARGUMENT if libpq would reject or misparse `url`. The message
// never quotes `url`, which may contain a password.
absl::Status CheckPostgresUrl(const std::string& url);

bool HasSeveralHosts(const std::string& url);

// Returns the file of the system's root certificates if `url` requires
// sslmode=verify-full and libpq would have none to verify with. Otherwise
// returns "".
std::string SelectSystemRootCertificates(const std::string& url);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_URL_H_
