#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/endpoint.h"
#include "nic/mbuf.h"
#include "nic/ring.h"

namespace penstock::nic {

using Frame = std::vector<std::byte>;

/// A UDP datagram that owns its bytes.
struct UdpMessage {
  Endpoint source;
  Endpoint destination;
  std::vector<std::byte> payload;
};

/// An Ethernet frame with correct checksums. `vlan` is 0 for none.
Frame make_udp_frame(Endpoint source, Endpoint destination, Bytes payload, std::uint16_t vlan = 0);

/// Nothing unless the frame is UDP with correct checksums.
std::optional<UdpMessage> parse_udp_frame(Bytes frame);

/// The bytes of all of a packet's segments.
Frame copy_of(const rte_mbuf* packet);

/// The far end of a `ring` port, where a test or a benchmark plays the network.
/// The port sends no ARP or IGMP, so what comes out is just what the workers sent.
/// One thread at a time may take from a queue.
class RingPeer {
 public:
  RingPeer(unsigned queues, rte_mempool* pool);

  /// A copy of `frame` in the port's receive pool; null if that is dry or the frame too long.
  /// The port only reads it, so a benchmark can raise its reference count and put it many times.
  Mbuf load(Bytes frame);

  /// The port takes as many frames from the front as this returns.
  std::size_t put(std::span<rte_mbuf* const> frames, unsigned queue = 0) {
    return to_port_[queue].push(frames);
  }

  /// Returns how many frames it wrote. The caller owns them, and they may be chains.
  std::size_t take(std::span<rte_mbuf*> into, unsigned queue = 0) {
    return from_port_[queue].pop(into);
  }

  /// Puts a copy. False if there is no room.
  bool put_frame(Bytes frame, unsigned queue = 0);

  /// Copies of all that the port has sent, queue by queue.
  std::vector<Frame> take_frames();

  [[nodiscard]] std::span<const FrameRing> to_port() const { return to_port_; }
  [[nodiscard]] std::span<const FrameRing> from_port() const { return from_port_; }

 private:
  rte_mempool* pool_;
  std::vector<FrameRing> to_port_;
  std::vector<FrameRing> from_port_;
};

}  // namespace penstock::nic
