#include "server/transport/listener/socket_handle.h"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

namespace terrane {
namespace {

bool IsWritable(int socket) { return send(socket, "x", 1, MSG_NOSIGNAL) == 1; }

TEST(SocketHandleTest, AbortSparesALaterSocketWithTheSameDescriptor) {
  int first[2];
  int second[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, first), 0);
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, second), 0);
  const SocketHandle stale(first[0]);
  ASSERT_EQ(dup2(second[0], first[0]), first[0]);

  EXPECT_FALSE(stale.IsOpen());
  stale.Abort();
  EXPECT_TRUE(IsWritable(first[0]));
  SocketHandle(first[0]).Abort();
  EXPECT_FALSE(IsWritable(first[0]));
  for (const int socket : {first[0], first[1], second[0], second[1]})
    close(socket);
}

}  // namespace
}  // namespace terrane
