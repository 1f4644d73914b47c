#include "dataplane/cluster/link_post.h"

#include <algorithm>

namespace penstock::dataplane {

std::optional<wire::cluster::Packet> LinkPost::receive(Bytes datagram) {
  const std::optional<Bytes> signed_part = signer_.verify(datagram);
  const auto packet = signed_part ? wire::cluster::parse(*signed_part) : std::nullopt;
  const Seat self = plan_->route.self;
  if (packet && packet->envelope.to == self &&
      packet->envelope.strand < plan_->route.strands.size()) {
    return packet;
  }
  if (!packet || packet->envelope.via != self || datagram.size() > max_datagram_) {
    strays_.add();
  } else if (const MutableBytes room = open(); !room.empty()) {
    std::copy_n(datagram.data(), datagram.size(), room.data());
    transmit(packet->envelope.to, datagram.size());
    passed_on_.add();
  }
  return std::nullopt;
}

MutableBytes LinkPost::open() {
  if (!packet_ && !queue_.is_backed_up()) packet_ = pools_.allocate();
  if (!packet_) return {};
  return {rte_pktmbuf_mtod(packet_, std::byte*), max_datagram_ - wire::cluster::kSignatureSize};
}

void LinkPost::send(const Envelope& envelope, std::size_t size) {
  transmit(envelope.via != 0 ? envelope.via : envelope.to,
           signer_.sign(rte_pktmbuf_mtod(packet_, std::byte*), size));
}

/// A packet to an appliance that it has not been told of yet is lost, as any may be.
void LinkPost::transmit(Seat to, std::size_t size) {
  nic::Mbuf packet = nic::with_size(std::move(packet_), size);
  if (const nic::Route* way = plan_->ways[to]) queue_.send(std::move(packet), *way);
}

}  // namespace penstock::dataplane
