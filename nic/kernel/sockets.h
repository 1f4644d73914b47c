#pragma once

#include <netinet/in.h>

#include <cstdint>

#include "base/endpoint.h"
#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::nic {

/// Where a `udp` port meets the network.
struct Attachment {
  Ipv4 address;
  int interface = 0;  ///< its index, or 0 for the one that has `address`
  unsigned multicast_ttl = 1;
};

inline sockaddr_in to_socket_address(Endpoint endpoint) {
  return {.sin_family = AF_INET,
          .sin_port = htons(endpoint.port),
          .sin_addr = {htonl(endpoint.address.value)}};
}

inline Endpoint to_endpoint(const sockaddr_in& address) {
  return {.address = {ntohl(address.sin_addr.s_addr)}, .port = ntohs(address.sin_port)};
}

/// Unbound, and like all of these sockets, non-blocking.
Result<FileDescriptor> open_udp_socket();

/// A socket that receives `address` alone, having joined it if it is a group.
Result<FileDescriptor> open_listening_socket(Endpoint address, const Attachment& attachment);

/// A socket that sends from the attachment, and from any address if that is 0.0.0.0.
Result<FileDescriptor> open_sending_socket(const Attachment& attachment);

/// How often the kernel has dropped what came for this socket.
std::uint64_t kernel_drops(const FileDescriptor& socket);

}  // namespace penstock::nic
