#include "server/transport/http/router.h"

#include <algorithm>
#include <boost/beast/websocket/rfc6455.hpp>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "common/format.h"
#include "server/transport/http/responses.h"

namespace terrane::http {
namespace {

constexpr char kForwardedFor[] = "X-Forwarded-For";

absl::Status CheckOrigin(const OriginPolicy& policy, const Request& request) {
  return policy.Check(
      {.host = ToStringView(request[Field::host]),
       .origin = ToStringView(request[Field::origin]),
       .is_cross_site_no_cors = request["Sec-Fetch-Site"] == "cross-site" &&
                                request["Sec-Fetch-Mode"] == "no-cors"});
}

bool IsFromPrivateAddress(const Request& request,
                          const TrustedProxies::Client& client) {
  if (!client.is_verified || !client.address.IsPrivate()) return false;
  // Without X-Forwarded-For, these reveal a proxy that hides the client.
  static constexpr const char* kProxyHeaders[] = {
      "Forwarded", "Via", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"};
  return !request[kForwardedFor].empty() ||
         std::ranges::none_of(kProxyHeaders, [&](const char* name) {
           return request.count(name) > 0;
         });
}

Response ServePage(const Pages::mapped_type& make_page, const Request& request,
                   const TrustedProxies::Client& client) {
  if (request.method() != Verb::get && request.method() != Verb::head)
    return MakeMethodNotAllowedResponse("GET, HEAD");
  absl::StatusOr<Page> page = make_page(
      {GetAuthorizationHeader(request), IsFromPrivateAddress(request, client)});
  return page.ok() ? MakePageResponse(request, *std::move(page))
                   : MakeErrorResponse(page.status());
}

}  // namespace

TrustedProxies::Client FindClient(const HttpServerContext& server,
                                  const Request& request,
                                  const IpAddress& peer) {
  std::string forwarded_for;
  for (auto [field, end] = request.equal_range(kForwardedFor); field != end;
       ++field) {
    if (!forwarded_for.empty()) forwarded_for += ',';
    forwarded_for += ToStringView(field->value());
  }
  return server.port.trusted_proxies.FindClient(peer, forwarded_for);
}

std::variant<Response, ConnectCall, WebSocketUpgrade> RouteRequest(
    const HttpServerContext& server, const Request& request,
    const TrustedProxies::Client& client) {
  if (const absl::Status status = CheckOrigin(server.origin_policy, request);
      !status.ok()) {
    Response response = MakeErrorResponse(status);
    response.erase(Field::access_control_allow_origin);
    return response;
  }
  const std::string path(GetPath(request));
  if (request.method() == Verb::options) return MakePreflightResponse();
  if (const auto found = server.methods.find(path);
      found != server.methods.end()) {
    const Method& method = found->second;
    if (IsBidiStreaming(*method.descriptor) &&
        boost::beast::websocket::is_upgrade(request))
      return WebSocketUpgrade{&method};
    auto call = ConnectCall::Parse(method, request);
    if (auto* rejection = std::get_if<Response>(&call))
      return std::move(*rejection);
    return std::get<ConnectCall>(std::move(call));
  }
  if (const auto page = server.pages.find(path); page != server.pages.end())
    return ServePage(page->second, request, client);
  return MakeErrorResponse(404, absl::UnimplementedError(Format(
                                    "no call or page has the path {}", path)));
}

}  // namespace terrane::http
