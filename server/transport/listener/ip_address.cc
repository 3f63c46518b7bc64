#include "server/transport/listener/ip_address.h"

#include <arpa/inet.h>
#include <endian.h>
#include <netinet/in.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <system_error>

namespace terrane {
namespace {

constexpr size_t kIpv4Offset = 12;
constexpr IpAddress kMappedPrefix = {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255}};

}  // namespace

std::optional<IpAddress> IpAddress::Parse(std::string_view text) {
  const bool is_ipv6 = text.contains(':');
  if (is_ipv6) text = text.substr(0, text.find('%'));
  char terminated[INET6_ADDRSTRLEN] = {};
  if (text.size() >= sizeof(terminated)) return std::nullopt;
  std::ranges::copy(text, terminated);
  IpAddress address = kMappedPrefix;
  if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, terminated,
                &address.bytes[is_ipv6 ? 0 : kIpv4Offset]) != 1)
    return std::nullopt;
  return address;
}

bool IpAddress::IsIpv4() const {
  return std::memcmp(bytes.data(), kMappedPrefix.bytes.data(), kIpv4Offset) ==
         0;
}

bool IpAddress::IsLoopback() const {
  if (IsIpv4()) return bytes[kIpv4Offset] == IN_LOOPBACKNET;
  return std::ranges::equal(bytes, in6addr_loopback.s6_addr);
}

bool IpAddress::IsUnspecified() const {
  return *this == IpAddress() || *this == kMappedPrefix;
}

bool IpAddress::IsPrivate() const {
  static const std::array kRanges = {
      *IpRange::Parse("10.0.0.0/8"),     *IpRange::Parse("100.64.0.0/10"),
      *IpRange::Parse("169.254.0.0/16"), *IpRange::Parse("172.16.0.0/12"),
      *IpRange::Parse("192.168.0.0/16"), *IpRange::Parse("fc00::/7"),
      *IpRange::Parse("fe80::/10")};
  return IsLoopback() ||
         std::ranges::any_of(kRanges, [this](const IpRange& range) {
           return range.Contains(*this);
         });
}

uint64_t IpAddress::GetClientKey() const {
  uint64_t halves[2];
  std::memcpy(halves, bytes.data(), sizeof(halves));
  // An IPv4 key starts with ffff:ffff, which is multicast in IPv6.
  return IsIpv4() ? be64toh(halves[1]) | (UINT64_MAX << 32)
                  : be64toh(halves[0]);
}

std::optional<IpRange> IpRange::Parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<IpAddress> address =
      IpAddress::Parse(text.substr(0, slash));
  if (!address) return std::nullopt;
  const int max_bits = text.contains(':') ? 128 : 32;
  int bits = max_bits;
  if (slash != std::string_view::npos) {
    const auto [end, error] =
        std::from_chars(text.begin() + slash + 1, text.end(), bits);
    if (error != std::errc() || end != text.end() || bits < 0 ||
        bits > max_bits)
      return std::nullopt;
  }
  return IpRange{*address, 128 - max_bits + bits};
}

bool IpRange::Contains(const IpAddress& candidate) const {
  for (int bit = 0; bit < prefix_bits; bit += 8) {
    const int difference = address.bytes[bit / 8] ^ candidate.bytes[bit / 8];
    if (difference >> std::max(bit + 8 - prefix_bits, 0) != 0) return false;
  }
  return true;
}

Endpoint Endpoint::FromSocketAddress(const sockaddr_storage& address) {
  Endpoint endpoint = {.address = kMappedPrefix};
  if (address.ss_family == AF_INET) {
    const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(address);
    std::memcpy(&endpoint.address.bytes[kIpv4Offset], &ipv4.sin_addr,
                sizeof(ipv4.sin_addr));
    endpoint.port = ntohs(ipv4.sin_port);
  } else {
    const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(address);
    std::ranges::copy(ipv6.sin6_addr.s6_addr, endpoint.address.bytes.begin());
    endpoint.port = ntohs(ipv6.sin6_port);
  }
  return endpoint;
}

std::string_view ExtractHost(std::string_view authority) {
  if (authority.starts_with('['))
    return authority.substr(1, authority.find(']') - 1);
  const size_t colon = authority.find(':');
  // With two colons, it is an IPv6 address without brackets.
  return colon == authority.rfind(':') ? authority.substr(0, colon) : authority;
}

}  // namespace terrane
