#pragma once

#include <string>

#include "base/bytes.h"
#include "base/endpoint.h"
#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::penctl {

/// The sending end of a feed, on a kernel socket.
class UdpSender {
 public:
  /// Multicast leaves by `interface`, which is a name or an address of this host.
  static Result<UdpSender> open(Endpoint to, const std::string& interface);

  /// Waits while the socket's buffer is full.
  Result<> send(Bytes datagram);

  /// Whether the destination has answered that nothing listens on its port.
  [[nodiscard]] bool was_refused() const { return refused_; }

 private:
  UdpSender(FileDescriptor socket, Endpoint to) : socket_{std::move(socket)}, to_{to} {}

  FileDescriptor socket_;
  Endpoint to_;
  bool refused_ = false;
};

}  // namespace penstock::penctl
