#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_TRUSTED_PROXIES_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_TRUSTED_PROXIES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/listener/ip_address.h"

namespace terrane {

// The proxies whose X-Forwarded-For header is believed.
class TrustedProxies {
 public:
  struct Client {
    IpAddress address;
    // False if the header has entries that no trusted proxy vouches for.
    // `address` may then be that of another proxy.
    bool is_verified = true;
  };

  // Each element of `ranges` is an address or a CIDR range.
  static absl::StatusOr<TrustedProxies> Parse(
      const std::vector<std::string>& ranges);

  bool Contains(const IpAddress& address) const;

  // Returns the rightmost address that is not a trusted proxy, in the
  // comma-separated list `forwarded_for` followed by `peer`. The search stops
  // at a malformed entry.
  Client FindClient(const IpAddress& peer,
                    std::string_view forwarded_for) const;

 private:
  std::vector<IpRange> ranges_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_TRUSTED_PROXIES_H_
