#include <gtest/gtest.h>

#include <optional>
#include <string_view>

#include "server/transport/grpc/connection_table.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/trusted_proxies.h"

namespace terrane {
namespace {

IpAddress ParseAddress(std::string_view text) {
  return IpAddress::Parse(text).value();
}

uint64_t GetKey(std::string_view text) {
  return ParseAddress(text).GetClientKey();
}

TEST(IpAddressTest, ClientsAreIpv4AddressesOrIpv6Networks) {
  EXPECT_EQ(GetKey("::ffff:203.0.113.7"), GetKey("203.0.113.7"));
  EXPECT_NE(GetKey("::ffff:203.0.113.7"), GetKey("::ffff:203.0.113.8"));
  EXPECT_EQ(GetKey("2001:db8:0:1::1"), GetKey("2001:db8:0:1:ffff::2"));
  EXPECT_NE(GetKey("2001:db8:0:1::1"), GetKey("2001:db8:0:2::1"));
}

TEST(IpAddressTest, PrivateRangesEndAtTheirBoundaries) {
  for (const char* text :
       {"127.9.9.9", "::1", "10.255.255.255", "172.16.0.0", "172.31.255.255",
        "::ffff:192.168.0.1", "100.64.0.1", "fdff::1", "fe80::1%eth0"})
    EXPECT_TRUE(ParseAddress(text).IsPrivate()) << text;
  for (const char* text : {"11.0.0.0", "172.15.255.255", "172.32.0.0",
                           "100.128.0.0", "2001:db8::1", "::2", "a00::1"})
    EXPECT_FALSE(ParseAddress(text).IsPrivate()) << text;
}

TEST(IpRangeTest, MalformedRangesAreRejected) {
  for (const char* text : {"", "10.0.0", "10.0.0.0/", "10.0.0.0/33",
                           "10.0.0.0/-1", "10.0.0.0/8x", "::/129", "proxy"})
    EXPECT_FALSE(IpRange::Parse(text)) << text;
}

TEST(TrustedProxiesTest, ClientIsTheRightmostUntrustedAddress) {
  const auto proxies = TrustedProxies::Parse({"10.0.0.0/9", "fd00::1"}).value();
  const struct {
    const char* peer;
    const char* header;
    const char* client;
    bool is_verified;
  } cases[] = {
      {"10.0.0.1", "", "10.0.0.1", true},
      {"10.128.0.1", "203.0.113.7", "10.128.0.1", false},
      {"::ffff:10.0.0.1", "203.0.113.7", "203.0.113.7", true},
      {"fd00::1", "192.0.2.1, 203.0.113.7 ,10.0.0.2", "203.0.113.7", false},
      {"10.0.0.1", "10.0.0.3, 10.0.0.2", "10.0.0.3", true},
      {"10.0.0.1", "203.0.113.7:443", "203.0.113.7", true},
      {"10.0.0.1", "[2001:db8::1]:443", "2001:db8::1", true},
      {"10.0.0.1", "203.0.113.7, unknown", "10.0.0.1", false},
      {"10.0.0.1", "203.0.113.7,", "10.0.0.1", false},
  };
  for (const auto& test : cases) {
    const auto client =
        proxies.FindClient(ParseAddress(test.peer), test.header);
    EXPECT_EQ(client.address, ParseAddress(test.client)) << test.header;
    EXPECT_EQ(client.is_verified, test.is_verified) << test.header;
  }
}

TEST(GrpcPeerTest, ParsesBothFamilies) {
  EXPECT_EQ(ParseGrpcPeer("ipv4:127.0.0.2:50"),
            (Endpoint{ParseAddress("127.0.0.2"), 50}));
  EXPECT_EQ(ParseGrpcPeer("ipv6:%5B::1%5D:65535"),
            (Endpoint{ParseAddress("::1"), 65535}));
  EXPECT_EQ(ParseGrpcPeer("ipv6:%5Bfe80::1%252%5D:7"),
            (Endpoint{ParseAddress("fe80::1"), 7}));
  EXPECT_EQ(ParseGrpcPeer("unknown"), std::nullopt);
}

}  // namespace
}  // namespace terrane
