#include "server/transport/http/origin_policy.h"

#include <cstddef>
#include <optional>

#include "absl/strings/ascii.h"
#include "common/format.h"
#include "server/transport/listener/ip_address.h"

namespace terrane {
namespace {

std::string ToLowerCase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

// Returns what follows "://", or "" if `origin` has no scheme.
std::string_view GetAuthority(std::string_view origin) {
  const size_t separator = origin.find("://");
  return separator == std::string_view::npos || separator == 0
             ? ""
             : origin.substr(separator + 3);
}

// Returns `text` as a browser would send it.
std::string NormalizeOrigin(std::string_view text) {
  std::string origin = ToLowerCase(text);
  absl::StripAsciiWhitespace(&origin);
  if (origin.ends_with('/')) origin.pop_back();
  if ((origin.starts_with("http://") && origin.ends_with(":80")) ||
      (origin.starts_with("https://") && origin.ends_with(":443")))
    origin.erase(origin.rfind(':'));
  return origin;
}

}  // namespace

absl::StatusOr<OriginPolicy> OriginPolicy::Parse(
    const std::vector<std::string>& allowed_origins) {
  OriginPolicy policy;
  for (const std::string& text : allowed_origins) {
    const std::string origin = NormalizeOrigin(text);
    const std::string_view authority = GetAuthority(origin);
    if (origin == "*") {
      policy.allows_all_ = true;
    } else if (!authority.empty() &&
               authority.find_first_of("/?#*@ ") == std::string_view::npos) {
      policy.hosts_.emplace(ExtractHost(authority));
    } else if (origin != "null") {
      return absl::InvalidArgumentError(
          Format("--allow-origin: \"{}\" is not SCHEME://HOST[:PORT], such as "
                 "https://game.example.com, or \"null\" or \"*\"",
                 text));
    }
    policy.origins_.insert(origin);
  }
  return policy;
}

bool OriginPolicy::IsLocalHost(std::string_view host) {
  // A connection to the unspecified address reaches this machine.
  if (const std::optional<IpAddress> address = IpAddress::Parse(host))
    return address->IsLoopback() || address->IsUnspecified();
  std::string name = "." + ToLowerCase(host);
  if (name.ends_with('.')) name.pop_back();
  return name.ends_with(".localhost");
}

// A local Host also reveals a container's port that is published on loopback.
bool OriginPolicy::RestrictsOrigins(std::string_view host_header) const {
  return !allows_all_ && (is_loopback_ || !origins_.empty() ||
                          IsLocalHost(ExtractHost(host_header)));
}

// DNS rebinding needs a name in the public DNS, which has a dot.
bool OriginPolicy::IsAllowedHost(std::string_view host) const {
  return !host.contains('.') || IpAddress::Parse(host) || IsLocalHost(host) ||
         hosts_.contains(ToLowerCase(host));
}

absl::Status OriginPolicy::Check(const Headers& headers) const {
  if (!RestrictsOrigins(headers.host)) return absl::OkStatus();
  if (is_loopback_ && !IsAllowedHost(ExtractHost(headers.host))) {
    return absl::PermissionDeniedError(
        Format("the Host \"{0}\" is not local, and the server is on loopback; "
               "to allow it, start the server with --allow-origin=https://{0}",
               headers.host));
  }
  if (headers.origin.empty()) {
    if (!headers.is_cross_site_no_cors) return absl::OkStatus();
    return absl::PermissionDeniedError(
        "a cross-site request needs an Origin header");
  }
  const std::string origin = ToLowerCase(headers.origin);
  const std::string_view authority = GetAuthority(origin);
  const bool is_same_origin =
      !authority.empty() && authority == ToLowerCase(headers.host);
  if (is_same_origin || IsLocalHost(ExtractHost(authority)) ||
      origins_.contains(origin))
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      Format("the Origin \"{0}\" is not allowed; to allow it, start the server "
             "with --allow-origin={0}",
             headers.origin));
}

}  // namespace terrane
