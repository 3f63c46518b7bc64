#include "client/cli/listener_record.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <tuple>

#include "common/file_io.h"

namespace terrane::cli {
namespace {

std::filesystem::path GetRecordPath(const std::filesystem::path& data_directory,
                                    const std::string& address) {
  return data_directory /
         ("listener-" + address.substr(address.rfind(':') + 1));
}

bool IsLocked(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked =
      flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

}  // namespace

ListenerRecord::ListenerRecord(const std::filesystem::path& data_directory,
                               const std::string& address)
    : file_(GetRecordPath(data_directory, address)),
      descriptor_(
          open(file_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) return;
  const std::string host = address.substr(0, address.rfind(':'));
  std::ignore = write(descriptor_, host.data(), host.size());
  flock(descriptor_, LOCK_EX);
}

ListenerRecord::~ListenerRecord() {
  if (descriptor_ < 0) return;
  unlink(file_.c_str());
  close(descriptor_);
}

std::optional<std::string> ListenerRecord::Verify(
    const std::filesystem::path& data_directory, const std::string& address) {
  constexpr size_t kMaxHostBytes = 256;
  constexpr std::string_view kTlsScheme = "tls://";
  const std::filesystem::path file = GetRecordPath(data_directory, address);
  if (!IsLocked(file)) return std::nullopt;
  std::string bound = ReadFile(file, kMaxHostBytes).value_or("");
  if (bound == "localhost") bound = "127.0.0.1";  // The server prefers IPv4.

  const size_t start = address.starts_with(kTlsScheme) ? kTlsScheme.size() : 0;
  const size_t colon = address.rfind(':');
  const std::string host = address.substr(start, colon - start);
  if (host == bound || bound == "[::]" ||
      (bound == "0.0.0.0" && host.starts_with("127.")))
    return address;
  if (host != "localhost") return std::nullopt;
  // "localhost" has two addresses, and another process may have bound the other
  // one. With TLS, the certificate for that name identifies the server.
  if (bound == "0.0.0.0") bound = "127.0.0.1";
  if (bound != "127.0.0.1" && bound != "[::1]") return std::nullopt;
  return start > 0 ? address : bound + address.substr(colon);
}

}  // namespace terrane::cli
