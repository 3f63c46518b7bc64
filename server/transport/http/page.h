#ifndef TERRANE_SERVER_TRANSPORT_HTTP_PAGE_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_PAGE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace terrane {

// A GET of a path that is not a method.
struct PageRequest {
  std::optional<std::string_view> authorization;
  // Whether the client is known to have a loopback or private address.
  bool is_from_private_address = false;
};

// The response to a PageRequest.
struct Page {
  std::string content_type;
  std::string body;
  int status = 200;
};

// Keyed by path, such as "/healthz". The functions run on the I/O threads.
using Pages = std::map<std::string,
                       std::function<absl::StatusOr<Page>(const PageRequest&)>,
                       std::less<>>;

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_PAGE_H_
