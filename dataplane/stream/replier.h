#pragma once

#include <cstdint>

#include "nic/port.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

/// Sends native packets back to where a datagram came from. One that finds no mbuf is left out, as
/// whoever asked will ask again.
class Replier final : public wire::native::History::Replies {
 public:
  Replier(nic::Queue& queue, nic::Pools& pools, const nic::Datagram& request,
          const wire::native::Header& header)
      : queue_{queue}, pools_{pools}, request_{request}, header_{header} {}

  /// The packet must fit the port.
  void reply(std::uint64_t number, const wire::native::Body& body) override {
    nic::Mbuf packet = pools_.allocate();
    if (!packet) return;
    header_.number = number;
    packet->pkt_len = packet->data_len = static_cast<std::uint16_t>(
        wire::native::write(rte_pktmbuf_mtod(packet, std::byte*), header_, body));
    queue_.reply(std::move(packet), request_);
  }

 private:
  nic::Queue& queue_;
  nic::Pools& pools_;
  const nic::Datagram& request_;
  wire::native::Header header_;
};

}  // namespace penstock::dataplane
