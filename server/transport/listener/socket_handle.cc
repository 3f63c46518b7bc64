#include "server/transport/listener/socket_handle.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace terrane {
namespace {

std::optional<tcp_info> GetTcpInfo(int descriptor) {
  tcp_info info = {};
  socklen_t size = sizeof(info);
  if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
    return std::nullopt;
  return info;
}

// Returns nullopt if `descriptor` is not a socket.
std::optional<ino_t> GetSocketInode(int descriptor) {
  struct stat status = {};
  if (fstat(descriptor, &status) != 0 || !S_ISSOCK(status.st_mode))
    return std::nullopt;
  return status.st_ino;
}

}  // namespace

SocketHandle::SocketHandle(int descriptor)
    : descriptor_(descriptor), inode_(GetSocketInode(descriptor).value_or(0)) {}

bool SocketHandle::IsSameSocket(int descriptor) const {
  return GetSocketInode(descriptor) == inode_;
}

std::optional<uint64_t> SocketHandle::GetReceivedBytes() const {
  return GetTcpInfo(descriptor_).transform([](const tcp_info& info) {
    return uint64_t{info.tcpi_bytes_received};
  });
}

void SocketHandle::Abort() const {
  if (!IsOpen()) return;
  // Unlike `descriptor_`, a duplicate cannot be reused between the check and
  // the shutdown.
  const int duplicate = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (duplicate < 0) return;
  if (IsSameSocket(duplicate)) {
    DiscardUnsentDataOnClose(duplicate);
    shutdown(duplicate, SHUT_RDWR);
  }
  // If a regular file got the descriptor just after IsOpen(), leak the
  // duplicate: closing it would release SQLite's POSIX locks on that file.
  struct stat status = {};
  if (fstat(duplicate, &status) != 0 || !S_ISREG(status.st_mode))
    close(duplicate);
}

void SocketHandle::AbortIfStalled() const {
  constexpr uint32_t kMinStallMilliseconds = 1000;
  const std::optional<tcp_info> info = GetTcpInfo(descriptor_);
  if (info && info->tcpi_notsent_bytes > 0 &&
      info->tcpi_last_data_sent >= kMinStallMilliseconds)
    Abort();
}

void DiscardUnsentDataOnClose(int descriptor) {
  // A reset would also discard what the client has received but not yet read.
  const std::optional<tcp_info> info = GetTcpInfo(descriptor);
  if (!info || info->tcpi_notsent_bytes == 0) return;
  const linger option = {.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &option, sizeof(option));
}

}  // namespace terrane
