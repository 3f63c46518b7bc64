#include "server/transport/http/responses.h"

#include <xxhash.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <utility>

#include "absl/strings/escaping.h"
#include "common/format.h"
#include "common/overload.h"
#include "server/rpc/error_text.h"
#include "server/transport/calls/retry_info.h"

namespace terrane::http {
namespace {

// Indexed by gRPC status code.
constexpr std::array<int, kStatusCodeCount> kHttpStatuses = {
    200, 499, 500, 400, 504, 404, 409, 403, 429,
    400, 409, 400, 501, 500, 503, 500, 401};

// Returns the "details" member of `error`, with a leading comma, or "".
std::string FormatErrorDetails(const absl::Status& error) {
  const auto delay = GetRetryDelay(error);
  if (!delay) return "";
  std::string value = absl::Base64Escape(SerializeRetryInfo(*delay));
  std::erase(value, '=');  // Connect specifies unpadded base64.
  return Format(R"(,"details":[{{"type":"{}","value":"{}","debug":{}}}])",
                kRetryInfoType, value, FormatRetryInfoJson(*delay));
}

}  // namespace

Response MakeResponse(int status, std::string_view content_type,
                      std::string body) {
  Response response;
  response.result(status);
  if (!content_type.empty())
    response.set(Field::content_type,
                 {content_type.data(), content_type.size()});
  response.set(Field::access_control_allow_origin, "*");
  response.set(Field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.body() = std::move(body);
  return response;
}

void RestrictToRequestOrigin(const Request& request,
                             Response::header_type& response) {
  if (response.erase(Field::access_control_allow_origin) == 0) return;
  response.set(Field::vary, "Origin");
  if (const auto origin = request[Field::origin]; !origin.empty())
    response.set(Field::access_control_allow_origin, origin);
}

std::string FormatErrorJson(const absl::Status& error) {
  return Format(
      R"({{"code":"{}","message":{}{}}})", GetConnectCodeName(error.code()),
      QuoteJsonString(TruncateErrorMessage(error)), FormatErrorDetails(error));
}

Response MakeErrorResponse(const absl::Status& error) {
  return MakeErrorResponse(kHttpStatuses[static_cast<size_t>(error.code())],
                           error);
}

Response MakeErrorResponse(int status, const absl::Status& error) {
  Response response =
      MakeResponse(status, "application/json", FormatErrorJson(error));
  if (const auto delay = GetRetryDelay(error)) {
    response.set(Field::retry_after,
                 std::to_string(
                     std::chrono::ceil<std::chrono::seconds>(*delay).count()));
    response.set(Field::access_control_expose_headers, "Retry-After");
  }
  return response;
}

Response MakeMethodNotAllowedResponse(const std::string& allowed) {
  Response response = MakeErrorResponse(
      405, absl::UnimplementedError("this path supports only " + allowed));
  response.set(Field::allow, allowed);
  return response;
}

Response MakePreflightResponse() {
  Response response = MakeResponse(204, "", "");
  response.set(Field::access_control_allow_methods, "GET, POST");
  // The wildcard does not cover Authorization.
  response.set(Field::access_control_allow_headers, "Authorization, *");
  response.set(Field::access_control_max_age, "7200");
  return response;
}

Response MakePageResponse(const Request& request, Page page) {
  Response response =
      MakeResponse(page.status, page.content_type, std::move(page.body));
  // Pages are same-origin only, so that other sites that the operator visits
  // cannot read them.
  response.erase(Field::access_control_allow_origin);
  response.set("Content-Security-Policy",
               "default-src 'self'; img-src 'self' blob: data:; "
               "base-uri 'none'; frame-ancestors 'none'");
  if (page.status == 200)
    AllowCaching(request, /*reply_is_immutable=*/false, response);
  return response;
}

void AllowCaching(const Request& request, bool reply_is_immutable,
                  Response& response) {
  const std::string& body = response.body();
  const std::string tag =
      Format("\"{:016x}\"", XXH3_64bits(body.data(), body.size()));
  response.set(Field::etag, tag);
  response.set(Field::access_control_expose_headers, "ETag");
  const char* const anonymous_policy =
      reply_is_immutable ? "public, max-age=31536000, immutable" : "no-cache";
  response.set(Field::cache_control, GetAuthorizationHeader(request)
                                         ? "private, no-cache"
                                         : anonymous_policy);
  // A substring search also matches the tag in a list, or after a W/ prefix
  // that a proxy has added.
  const std::string_view client_tags =
      ToStringView(request[Field::if_none_match]);
  if (!client_tags.contains(tag)) return;
  response.result(304);
  response.body().clear();
}

}  // namespace terrane::http
