#pragma once

#include <cstddef>
#include <memory>

#include "nic/port.h"

namespace penstock::dataplane {

/// A channel's way to the exchange's request server, or to its twin.
struct Postbox {
  /// `write` is given the room for a datagram, and returns its size, or 0 for none. One that finds
  /// no mbuf is left out, as is any that the network loses.
  template <typename Write>
  void send(Write write) const {
    nic::Mbuf packet = pools.allocate();
    if (!packet) return;
    const std::size_t size = write(MutableBytes{rte_pktmbuf_mtod(packet, std::byte*), max_payload});
    if (size != 0) queue.send(nic::with_size(std::move(packet), size), *route);
  }

  /// Some servers reply from another port than the one that was asked.
  [[nodiscard]] bool is_from_peer(const nic::Datagram& datagram) const {
    return datagram.source.address == peer.address;
  }

  nic::Queue& queue;
  nic::Pools& pools;
  std::unique_ptr<nic::Route> route;
  Endpoint peer;
  std::size_t max_payload = 0;
};

}  // namespace penstock::dataplane
