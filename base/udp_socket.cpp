#include "base/udp_socket.h"

namespace penstock {
namespace {

void enlarge_buffer(const FileDescriptor& socket, int past_limit, int within_limit) {
  if (!set_option(socket, SOL_SOCKET, past_limit, kSocketBuffer)) {
    set_option(socket, SOL_SOCKET, within_limit, kSocketBuffer);
  }
}

}  // namespace

Result<FileDescriptor> open_udp_socket(Blocking blocking) {
  const int mode = blocking == Blocking::kYes ? 0 : SOCK_NONBLOCK;
  FileDescriptor opened{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | mode, 0)};
  if (!opened) return fail("cannot open a socket: {}", errno_text());
  return opened;
}

bool bind_to(const FileDescriptor& socket, Endpoint endpoint) {
  const sockaddr_in address = to_socket_address(endpoint);
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Endpoint bound_endpoint(const FileDescriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return to_endpoint(address);
}

void enlarge_receive_buffer(const FileDescriptor& socket) {
  enlarge_buffer(socket, SO_RCVBUFFORCE, SO_RCVBUF);
}

void enlarge_send_buffer(const FileDescriptor& socket) {
  enlarge_buffer(socket, SO_SNDBUFFORCE, SO_SNDBUF);
}

}  // namespace penstock
