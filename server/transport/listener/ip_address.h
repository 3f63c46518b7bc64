#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_IP_ADDRESS_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_IP_ADDRESS_H_

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace terrane {

// An IPv4 or IPv6 address. An IPv4-mapped address equals its IPv4 address.
struct IpAddress {
  // `text` has no brackets and no port. An IPv6 zone is ignored.
  static std::optional<IpAddress> Parse(std::string_view text);

  bool IsIpv4() const;
  bool IsLoopback() const;
  bool IsUnspecified() const;
  // Whether it is a loopback, private, shared or link-local address.
  bool IsPrivate() const;
  // Identifies one client: an IPv4 address, or an IPv6 /64 network.
  uint64_t GetClientKey() const;

  friend bool operator==(const IpAddress&, const IpAddress&) = default;

  std::array<uint8_t, 16> bytes = {};  // IPv4 is stored as ::ffff:a.b.c.d.
};

// A CIDR range.
struct IpRange {
  // Accepts "10.0.0.0/8", "fd00::/8", or a single address.
  static std::optional<IpRange> Parse(std::string_view text);

  bool Contains(const IpAddress& candidate) const;

  IpAddress address;
  int prefix_bits = 0;  // Of the 128 in `address.bytes`.
};

// One end of a TCP connection.
struct Endpoint {
  static Endpoint FromSocketAddress(const sockaddr_storage& address);

  friend bool operator==(const Endpoint&, const Endpoint&) = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Endpoint& endpoint) {
    return Hash::combine(std::move(hash), endpoint.address.bytes,
                         endpoint.port);
  }

  IpAddress address;
  uint16_t port = 0;
};

// Returns the host of "HOST", "HOST:PORT", "[IPV6]" or "[IPV6]:PORT".
std::string_view ExtractHost(std::string_view authority);

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_IP_ADDRESS_H_
