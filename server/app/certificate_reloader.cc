#include "server/app/certificate_reloader.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <cstddef>
#include <stop_token>
#include <string>
#include <system_error>
#include <utility>

#include "common/file_io.h"
#include "common/sleep.h"
#include "common/status_macros.h"

namespace terrane {

absl::StatusOr<TlsIdentity> ReadTlsFiles(const TlsFiles& files) {
  constexpr size_t kMaxBytes = size_t{1} << 20;
  TlsIdentity identity;
  TERRANE_ASSIGN_OR_RETURN(identity.certificates,
                           ReadFile(files.certificate, kMaxBytes));
  TERRANE_ASSIGN_OR_RETURN(identity.key, ReadFile(files.key, kMaxBytes));
  return identity;
}

// Compares content, because renewal tools replace symbolic links or whole
// directories, and may preserve modification times.
std::jthread StartCertificateReloader(
    TlsFiles files, TlsIdentity current,
    std::function<absl::Status(const TlsIdentity&)> install) {
  // A pipe, as in --tls-key=<(...), can be read only once.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(files.certificate, ignored) ||
      !std::filesystem::is_regular_file(files.key, ignored))
    return {};
  return std::jthread(
      [files = std::move(files), current = std::move(current),
       install = std::move(install)](const std::stop_token& stop) {
        absl::StatusOr<TlsIdentity> handled = current;
        absl::StatusOr<TlsIdentity> latest = current;
        while (SleepUnlessStopped(stop, std::chrono::milliseconds(500))) {
          const auto previous = std::exchange(latest, ReadTlsFiles(files));
          if (latest != previous || latest == handled) continue;
          handled = latest;
          if (const absl::Status status =
                  latest.ok() ? install(*latest) : latest.status();
              status.ok()) {
            spdlog::info("reloaded the TLS certificate {}",
                         files.certificate.string());
          } else {
            spdlog::warn("keeping the previous TLS certificate: {}",
                         std::string(status.message()));
          }
        }
      });
}

}  // namespace terrane
