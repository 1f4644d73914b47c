/* Preloaded, this keeps a program from enlarging its sockets' buffers past the stock 208 kB. */
#define _GNU_SOURCE
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int setsockopt(int socket, int level, int name, const void* value, socklen_t size) {
  static const int half_of_208_kb = 106496; /* the kernel doubles it */
  if (level == SOL_SOCKET && (name == SO_RCVBUF || name == SO_RCVBUFFORCE || name == SO_SNDBUF ||
                              name == SO_SNDBUFFORCE)) {
    value = &half_of_208_kb;
  }
  return (int)syscall(SYS_setsockopt, socket, level, name, value, size);
}
