#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/endpoint.h"
#include "base/file_descriptor.h"
#include "base/result.h"

/// The kernel's UDP sockets. Where a function returns false, `errno` says why.
namespace penstock {

inline sockaddr_in to_socket_address(Endpoint endpoint) {
  return {.sin_family = AF_INET,
          .sin_port = htons(endpoint.port),
          .sin_addr = {htonl(endpoint.address.value)}};
}

inline Endpoint to_endpoint(const sockaddr_in& address) {
  return {.address = {ntohl(address.sin_addr.s_addr)}, .port = ntohs(address.sin_port)};
}

enum class Blocking : bool { kNo, kYes };

Result<FileDescriptor> open_udp_socket(Blocking blocking = Blocking::kNo);

bool bind_to(const FileDescriptor& socket, Endpoint endpoint);
Endpoint bound_endpoint(const FileDescriptor& socket);

template <typename T>
bool set_option(const FileDescriptor& socket, int level, int name, const T& value) {
  return setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

inline constexpr unsigned kSocketBuffer = 64 << 20;

/// Each asks for that much. An unprivileged process gets as much as the system's limit allows.
void enlarge_receive_buffer(const FileDescriptor& socket);
void enlarge_send_buffer(const FileDescriptor& socket);

}  // namespace penstock
