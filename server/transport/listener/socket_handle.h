#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_SOCKET_HANDLE_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_SOCKET_HANDLE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace terrane {

// Refers to a TCP socket that another thread may close at any time, as gRPC
// does without notice. It never modifies a later file with the same descriptor.
// Thread-safe.
class SocketHandle {
 public:
  // `descriptor` must be open.
  explicit SocketHandle(int descriptor);

  int descriptor() const { return descriptor_; }
  bool IsOpen() const { return IsSameSocket(descriptor_); }

  // Returns the total that the socket has received. The value is meaningful
  // only if IsOpen() afterwards.
  std::optional<uint64_t> GetReceivedBytes() const;

  // Makes the owner's reads and writes fail. When the owner then closes the
  // socket, its unsent data is discarded.
  void Abort() const;
  // Calls Abort() if the socket has unsent data, and has sent none for a
  // second.
  void AbortIfStalled() const;

 private:
  bool IsSameSocket(int descriptor) const;

  int descriptor_;
  ino_t inode_ = 0;
};

// Makes close() reset the connection and free its buffers immediately.
void DiscardUnsentDataOnClose(int descriptor);

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_SOCKET_HANDLE_H_
