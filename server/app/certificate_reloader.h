#ifndef TERRANE_SERVER_APP_CERTIFICATE_RELOADER_H_
#define TERRANE_SERVER_APP_CERTIFICATE_RELOADER_H_

#include <filesystem>
#include <functional>
#include <thread>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/transport/listener/port_options.h"

namespace terrane {

// The PEM files of a TlsIdentity.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
};

absl::StatusOr<TlsIdentity> ReadTlsFiles(const TlsFiles& files);

// Starts a thread that calls `install` whenever the content of `files` differs
// from `current` and has stopped changing. If `install` fails, it must keep the
// previous identity. Each outcome is logged once.
std::jthread StartCertificateReloader(
    TlsFiles files, TlsIdentity current,
    std::function<absl::Status(const TlsIdentity&)> install);

}  // namespace terrane

#endif  // TERRANE_SERVER_APP_CERTIFICATE_RELOADER_H_
