#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/endpoint.h"
#include "base/file_descriptor.h"
#include "base/result.h"

/// penctl's own ends of a feed, on kernel sockets.
namespace penstock::penctl {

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

class UdpReceiver {
 public:
  /// Takes a free port at an address of this host.
  static Result<UdpReceiver> open(Ipv4 address);

  [[nodiscard]] Endpoint endpoint() const { return endpoint_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// The next datagram, put in `room`, or none if none is waiting.
  [[nodiscard]] std::optional<Bytes> receive(MutableBytes room) const;

 private:
  UdpReceiver(FileDescriptor socket, Endpoint endpoint)
      : socket_{std::move(socket)}, endpoint_{endpoint} {}

  FileDescriptor socket_;
  Endpoint endpoint_;
};

}  // namespace penstock::penctl
