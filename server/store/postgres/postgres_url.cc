#include "server/store/postgres/postgres_url.h"

#include <libpq-fe.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace terrane::store {
namespace {

using UrlOptions = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

// Discards libpq's error message, which may quote the password.
UrlOptions ParseUrl(const std::string& url) {
  return {PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
}

std::string GetVariable(const char* name) {
  const char* value = name == nullptr ? nullptr : std::getenv(name);
  return value == nullptr ? "" : value;
}

// Returns the option from `url`, or else from its environment variable, or "".
std::string GetOption(const std::string& url, std::string_view keyword) {
  const UrlOptions options = ParseUrl(url);
  for (const auto* option = options.get(); option && option->keyword;
       ++option) {
    if (option->keyword == keyword)
      return option->val ? option->val : GetVariable(option->envvar);
  }
  return "";
}

// Determines the home directory as libpq does.
std::string GetHomeDirectory() {
  std::string home = GetVariable("HOME");
  if (!home.empty()) return home;
  passwd entry = {};
  passwd* found = nullptr;
  std::array<char, 4096> buffer = {};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? "" : found->pw_dir;
}

bool IsReadable(const std::string& file) {
  return access(file.c_str(), R_OK) == 0;
}

// Whether libpq would parse part of a password as the host, port or database
// name, which its error messages quote. libpq ends the credentials at the first
// "@" that precedes any "/", even one in the query string.
bool MisparsesPassword(std::string_view after_scheme) {
  std::string_view rest = after_scheme;
  if (const size_t at = rest.find('@'); at < rest.find('/')) {
    if (rest.substr(0, at).contains("password=")) return true;
    rest.remove_prefix(at + 1);
  }
  return rest.find('@') < rest.find('?');
}

bool IsValidUrl(const std::string& url) {
  if (!url.starts_with("postgres://") && !url.starts_with("postgresql://"))
    return false;
  const UrlOptions options = ParseUrl(url);
  if (options == nullptr) return false;
  for (auto* option = options.get(); option->keyword; ++option) {
    // If the URL has no host, libpq parses the password as the port.
    if (option->val != nullptr && option->keyword == std::string_view("port") &&
        std::string_view(option->val).find_first_not_of("0123456789,") !=
            std::string_view::npos)
      return false;
  }
  return !MisparsesPassword(std::string_view(url).substr(url.find("//") + 2));
}

}  // namespace

absl::Status CheckPostgresUrl(const std::string& url) {
  if (IsValidUrl(url)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "--database must be a libpq connection URL, such as "
      "postgres://USER@HOST:5432/DATABASE; percent-encode any password in it, "
      "or set PGPASSWORD");
}

bool HasSeveralHosts(const std::string& url) {
  return GetOption(url, "host").contains(',') ||
         GetOption(url, "hostaddr").contains(',');
}

std::string SelectSystemRootCertificates(const std::string& url) {
  // With a weaker sslmode, a public authority's certificate for any host would
  // be accepted. A service file may name its own certificates.
  if (GetOption(url, "sslmode") != "verify-full" ||
      !GetOption(url, "sslrootcert").empty() ||
      !GetOption(url, "service").empty() ||
      IsReadable(GetHomeDirectory() + "/.postgresql/root.crt")) {
    return "";
  }
  const std::string file = GetVariable("SSL_CERT_FILE");
  return file.empty() ? "/etc/ssl/certs/ca-certificates.crt" : file;
}

}  // namespace terrane::store
