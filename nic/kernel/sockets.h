#pragma once

#include <cstdint>

#include "base/endpoint.h"
#include "base/file_descriptor.h"
#include "base/result.h"
#include "base/udp_socket.h"

namespace penstock::nic {

/// Where a `udp` port meets the network.
struct Attachment {
  Ipv4 address;
  unsigned prefix_length = 32;
  int interface = 0;  ///< its index, or 0 for the one that has `address`
  unsigned multicast_ttl = 1;
};

/// A non-blocking socket that receives `address` alone, having joined it if it is a group.
Result<FileDescriptor> open_listening_socket(Endpoint address, const Attachment& attachment);

/// A non-blocking socket that sends from the attachment, and from any address if that is 0.0.0.0.
Result<FileDescriptor> open_sending_socket(const Attachment& attachment);

/// How often the kernel has dropped what came for this socket.
std::uint64_t kernel_drops(const FileDescriptor& socket);

/// The buffer that a listening socket gets, as the kernel counts it.
std::size_t granted_receive_buffer();

}  // namespace penstock::nic
