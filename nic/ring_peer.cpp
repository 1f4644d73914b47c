#include "nic/ring_peer.h"

#include "nic/ip/packet.h"
#include "nic/ip/udp_headers.h"
#include "nic/sizing.h"

namespace penstock::nic {

Frame make_udp_frame(Endpoint source, Endpoint destination, Bytes payload, std::uint16_t vlan) {
  constexpr Mac kPeerMac{0x0200'0000'0001};
  const Ipv4 to = destination.address;
  const UdpHeaders headers{{.from = {kPeerMac, source.address, vlan},
                            .source_port = source.port,
                            .next_hop = to.is_multicast() ? mac_of_group(to) : kBroadcastMac,
                            .destination = destination}};
  Frame frame(UdpHeaders::kRoom + payload.size());
  std::byte* body = frame.data() + UdpHeaders::kRoom;
  std::copy_n(payload.data(), payload.size(), body);
  headers.write(body, payload.size(), sum_of(payload));
  return {body - headers.size(), body + payload.size()};
}

std::optional<UdpMessage> parse_udp_frame(Bytes frame) {
  Packet packet;
  if (parse_frame(frame, packet) || packet.protocol != Protocol::kUdp ||
      check_udp(packet) != UdpChecksum::kGood) {
    return std::nullopt;
  }
  const Bytes payload = packet.udp_payload();
  return UdpMessage{packet.source, packet.destination, {payload.begin(), payload.end()}};
}

Frame copy_of(const rte_mbuf* packet) {
  Frame frame;
  for (const rte_mbuf* segment = packet; segment != nullptr; segment = segment->next) {
    const Bytes bytes = segment_bytes(segment);
    frame.insert(frame.end(), bytes.begin(), bytes.end());
  }
  return frame;
}

RingPeer::RingPeer(unsigned queues, rte_mempool* pool) : pool_{pool} {
  for (unsigned queue = 0; queue < queues; ++queue) {
    to_port_.emplace_back(kDescriptors);
    from_port_.emplace_back(kDescriptors);
  }
}

Mbuf RingPeer::load(Bytes frame) {
  Mbuf packet{rte_pktmbuf_alloc(pool_)};
  return packet && append(packet.get(), frame) ? std::move(packet) : nullptr;
}

bool RingPeer::put_frame(Bytes frame, unsigned queue) {
  Mbuf packet = load(frame);
  return packet && to_port_[queue].push(std::move(packet));
}

std::vector<Frame> RingPeer::take_frames() {
  std::vector<Frame> frames;
  for (FrameRing& ring : from_port_) {
    for (rte_mbuf* packet = nullptr; ring.pop({&packet, 1}) != 0;) {
      frames.push_back(copy_of(Mbuf{packet}.get()));
    }
  }
  return frames;
}

}  // namespace penstock::nic
