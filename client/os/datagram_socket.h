#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/endpoint.h"
#include "base/file_descriptor.h"
#include "base/result.h"
#include "base/udp_runs.h"
#include "base/udp_socket.h"
#include "base/zeroed_array.h"

namespace penstock::client {

struct Route {
  Ipv4 source;
  std::size_t max_datagram = 0;
};

/// Asks the routing table, and sends nothing.
Result<Route> route_to(Ipv4 host);

/// A UDP socket that never waits, and takes datagrams from any port.
class DatagramSocket {
 public:
  /// Port 0 takes a free one. A multicast group is joined on `interface`.
  static Result<DatagramSocket> open(Endpoint at, Ipv4 interface = {});

  /// Sends in runs where the path allows. What the kernel does not take is as good as lost on the
  /// way. Returns its `errno`, or 0.
  int send(std::span<const Bytes> datagrams, Endpoint to) const;

  /// An option that it can do without.
  void set(int level, int name, int value) const { set_option(socket_, level, name, value); }

  [[nodiscard]] Endpoint endpoint() const { return endpoint_; }
  /// What the kernel has granted, as it counts.
  [[nodiscard]] std::size_t receive_buffer() const;
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  DatagramSocket(FileDescriptor socket, Endpoint endpoint)
      : socket_{std::move(socket)}, endpoint_{endpoint} {}

  /// Makes one system call. Returns how many datagrams have left, or 0 and sets `errno`.
  [[nodiscard]] std::size_t send_some(std::span<const Bytes> datagrams, Endpoint to,
                                      bool in_runs) const;

  FileDescriptor socket_;
  Endpoint endpoint_;
  bool can_send_runs_ = can_send_runs(socket_);
};

/// Room for the datagrams of one system call.
class Burst {
 public:
  Burst();
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;

  /// Replaces what it holds with what is waiting, and returns how many datagrams that is.
  std::size_t receive(const DatagramSocket& socket);
  /// Whether the socket may have had more.
  [[nodiscard]] bool is_full() const { return is_full_; }

  [[nodiscard]] Bytes datagram(std::size_t index) const { return datagrams_[index].bytes; }
  [[nodiscard]] Endpoint sender(std::size_t index) const { return datagrams_[index].sender; }

 private:
  /// Each may be a whole run. With more, the first would have left the cache before it is read.
  static constexpr std::size_t kMessages = 8;
  static constexpr std::size_t kMaxMessage = std::size_t{64} << 10;

  struct Envelope {
    iovec room;
    sockaddr_in source;
    RunControl control;
  };

  struct Received {
    Bytes bytes;
    Endpoint sender;
  };

  ZeroedArray<std::byte> room_{kMessages * kMaxMessage};
  std::array<Envelope, kMessages> envelopes_{};
  std::array<mmsghdr, kMessages> messages_{};
  std::vector<Received> datagrams_;
  bool is_full_ = false;
};

}  // namespace penstock::client
