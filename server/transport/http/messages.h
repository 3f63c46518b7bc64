#ifndef TERRANE_SERVER_TRANSPORT_HTTP_MESSAGES_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_MESSAGES_H_

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace terrane::http {

using Field = boost::beast::http::field;
using Verb = boost::beast::http::verb;
using Request = boost::beast::http::request<boost::beast::http::string_body>;
using Response = boost::beast::http::response<boost::beast::http::string_body>;

template <typename BeastText>
std::string_view ToStringView(const BeastText& text) {
  return {text.data(), text.size()};
}

inline std::string_view GetPath(const Request& request) {
  const std::string_view target = ToStringView(request.target());
  return target.substr(0, target.find('?'));
}

inline std::optional<std::string_view> GetAuthorizationHeader(
    const Request& request) {
  const auto found = request.find(Field::authorization);
  if (found == request.end()) return std::nullopt;
  return ToStringView(found->value());
}

// Returns the percent-decoded parameters of a target such as "/path?a=1&b=%7B".
absl::StatusOr<std::map<std::string, std::string>> ParseQuery(
    std::string_view target);

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_MESSAGES_H_
