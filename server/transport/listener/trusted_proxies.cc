#include "server/transport/listener/trusted_proxies.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "absl/strings/ascii.h"
#include "common/format.h"

namespace terrane {
namespace {

std::string_view StripWhitespace(std::string_view text) {
  const auto stripped = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {stripped.data(), stripped.size()};
}

}  // namespace

absl::StatusOr<TrustedProxies> TrustedProxies::Parse(
    const std::vector<std::string>& ranges) {
  TrustedProxies proxies;
  for (const std::string& text : ranges) {
    const std::optional<IpRange> range = IpRange::Parse(StripWhitespace(text));
    if (!range) {
      return absl::InvalidArgumentError(
          Format("--trusted-proxies: \"{}\" is not an IP address or a CIDR "
                 "range such as 10.0.0.0/8",
                 text));
    }
    proxies.ranges_.push_back(*range);
  }
  return proxies;
}

bool TrustedProxies::Contains(const IpAddress& address) const {
  return std::ranges::any_of(
      ranges_, [&](const IpRange& range) { return range.Contains(address); });
}

TrustedProxies::Client TrustedProxies::FindClient(
    const IpAddress& peer, std::string_view forwarded_for) const {
  IpAddress address = peer;
  while (!forwarded_for.empty() && Contains(address)) {
    const size_t comma = forwarded_for.rfind(',');
    const size_t start = comma == std::string_view::npos ? 0 : comma + 1;
    const std::optional<IpAddress> entry = IpAddress::Parse(
        ExtractHost(StripWhitespace(forwarded_for.substr(start))));
    if (!entry) break;
    address = *entry;
    forwarded_for = forwarded_for.substr(0, start == 0 ? 0 : comma);
  }
  return {address, forwarded_for.empty()};
}

}  // namespace terrane
