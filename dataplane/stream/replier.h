#pragma once

#include <cstddef>
#include <cstdint>

#include "nic/port.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

/// Null if the pool is dry. The packet must fit the port.
inline nic::Mbuf make_packet(nic::Pools& pools, const wire::native::Header& header,
                             const wire::native::Body& body) {
  nic::Mbuf packet = pools.allocate();
  if (!packet) return nullptr;
  const std::size_t size = wire::native::write(rte_pktmbuf_mtod(packet, std::byte*), header, body);
  return nic::with_size(std::move(packet), size);
}

/// Sends native packets back to where a datagram came from. One that finds no mbuf is left out, as
/// whoever asked will ask again.
class Replier final : public wire::native::History::Replies {
 public:
  Replier(nic::Queue& queue, nic::Pools& pools, const nic::Datagram& request,
          const wire::native::Header& header)
      : queue_{queue}, pools_{pools}, request_{request}, header_{header} {}

  void reply(std::uint64_t number, const wire::native::Body& body) override {
    header_.number = number;
    if (nic::Mbuf packet = make_packet(pools_, header_, body)) {
      queue_.reply(std::move(packet), request_);
      ++packets_;
    }
  }

  [[nodiscard]] std::size_t packets() const { return packets_; }

 private:
  nic::Queue& queue_;
  nic::Pools& pools_;
  const nic::Datagram& request_;
  wire::native::Header header_;
  std::size_t packets_ = 0;
};

}  // namespace penstock::dataplane
