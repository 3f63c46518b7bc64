#ifndef TERRANE_SERVER_TRANSPORT_HTTP_ORIGIN_POLICY_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_ORIGIN_POLICY_H_

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace terrane {

// Decides which web pages may use the HTTP port. It keeps the sites that a
// developer visits away from a server on the same machine.
class OriginPolicy {
 public:
  // The request headers that the policy depends on. A missing one is empty.
  struct Headers {
    std::string_view host;
    std::string_view origin;
    // True for a browser's request from another site that has no Origin, such
    // as that of an <img>.
    bool is_cross_site_no_cors = false;
  };

  // Each of `allowed_origins` is SCHEME://HOST[:PORT], "null" or "*".
  static absl::StatusOr<OriginPolicy> Parse(
      const std::vector<std::string>& allowed_origins);

  // Whether `host`, which has no port, names this machine.
  static bool IsLocalHost(std::string_view host);

  // Declares that only this machine can reach the port.
  void set_is_loopback(bool value) { is_loopback_ = value; }

  // Whether only some origins may make a request that has this Host header.
  bool RestrictsOrigins(std::string_view host_header) const;

  // Returns PERMISSION_DENIED if the request must be rejected.
  absl::Status Check(const Headers& headers) const;

 private:
  bool IsAllowedHost(std::string_view host) const;

  bool is_loopback_ = false;
  bool allows_all_ = false;
  std::set<std::string, std::less<>> origins_;
  std::set<std::string, std::less<>> hosts_;  // Of `origins_`.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_ORIGIN_POLICY_H_
