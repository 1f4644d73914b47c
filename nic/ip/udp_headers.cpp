#include "nic/ip/udp_headers.h"

#include <algorithm>

#include "nic/ip/frame_writer.h"
#include "nic/ip/packet.h"

namespace penstock::nic {

UdpHeaders::UdpHeaders(const UdpPath& path) {
  std::array<std::byte, kRoom> room{};
  FrameWriter writer{path.from, room};
  writer.put_ethernet_and_ip({.next_hop = path.next_hop,
                              .destination = path.destination.address,
                              .protocol = IPPROTO_UDP,
                              .ttl = path.ttl});
  auto ip = header_at<rte_ipv4_hdr>(writer.frame().last(sizeof(rte_ipv4_hdr)));
  ip.total_length = 0;
  ip.hdr_checksum = 0;
  ip_sum_ = rte_raw_cksum(&ip, sizeof ip);
  pseudo_sum_ = fold(pseudo_header_sum(path.from.address, path.destination.address, 0));
  ports_sum_ =
      sum_of(writer.put_header(rte_udp_hdr{.src_port = rte_cpu_to_be_16(path.source_port),
                                           .dst_port = rte_cpu_to_be_16(path.destination.port)}));
  size_ = writer.frame().size();
  std::ranges::copy_backward(writer.frame(), bytes_.end());
}

}  // namespace penstock::nic
