#ifndef TERRANE_SERVER_TRANSPORT_HTTP_RESPONSES_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_RESPONSES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/transport/http/messages.h"
#include "server/transport/http/page.h"

namespace terrane::http {

// Returns a response that any origin may read, and that must not be cached.
Response MakeResponse(int status, std::string_view content_type,
                      std::string body);

// Makes `response` readable by at most the origin of `request`.
void RestrictToRequestOrigin(const Request& request,
                             Response::header_type& response);

// Returns Connect's form of an error: {"code": ..., "message": ...}, with
// "details" if it has a retry delay.
std::string FormatErrorJson(const absl::Status& error);
// Uses the HTTP status that Connect assigns to the code of `error`.
Response MakeErrorResponse(const absl::Status& error);
// For errors at the HTTP level.
Response MakeErrorResponse(int status, const absl::Status& error);
Response MakeMethodNotAllowedResponse(const std::string& allowed);

Response MakePreflightResponse();
Response MakePageResponse(const Request& request, Page page);

// Makes the `response` to a GET cacheable, and turns it into a 304 if the
// client's ETag matches. Unless it is immutable, caches must revalidate on each
// use.
void AllowCaching(const Request& request, bool reply_is_immutable,
                  Response& response);

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_RESPONSES_H_
