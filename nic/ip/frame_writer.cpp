#include "nic/ip/frame_writer.h"

#include <rte_ether.h>
#include <rte_ip.h>

#include <algorithm>

#include "nic/ip/checksum.h"

namespace penstock::nic {
namespace {

constexpr rte_be32_t kRouterAlert = RTE_BE32(0x9404'0000);

void seal(MutableBytes bytes, std::size_t checksum_offset) {
  store<std::uint16_t>(&bytes[checksum_offset], 0, std::endian::native);
  store(&bytes[checksum_offset], checksum_for(sum_of(bytes)), std::endian::native);
}

}  // namespace

MutableBytes FrameWriter::put(Bytes bytes) {
  const MutableBytes place = room_.subspan(size_, bytes.size());
  std::copy_n(bytes.data(), bytes.size(), place.begin());
  size_ += bytes.size();
  return place;
}

void FrameWriter::put_ethernet(Mac to, std::uint16_t ether_type) {
  const bool tagged = from_.vlan != 0;
  rte_ether_hdr link{.ether_type = rte_cpu_to_be_16(tagged ? RTE_ETHER_TYPE_VLAN : ether_type)};
  to.store(&link.dst_addr);
  from_.mac.store(&link.src_addr);
  put_header(link);
  if (tagged) put_header(rte_vlan_hdr{rte_cpu_to_be_16(from_.vlan), rte_cpu_to_be_16(ether_type)});
}

void FrameWriter::put_ethernet_and_ip(const IpHeading& heading) {
  put_ethernet(heading.next_hop, RTE_ETHER_TYPE_IPV4);
  rte_ipv4_hdr ip{};
  const std::size_t header_size = sizeof ip + (heading.router_alert ? sizeof kRouterAlert : 0);
  ip.version_ihl = 0x40 | header_size / RTE_IPV4_IHL_MULTIPLIER;
  ip.total_length = rte_cpu_to_be_16(header_size + heading.body_size);
  ip.fragment_offset = RTE_BE16(RTE_IPV4_HDR_DF_FLAG);  // so it needs no identification
  ip.time_to_live = heading.ttl;
  ip.next_proto_id = heading.protocol;
  ip.src_addr = rte_cpu_to_be_32(from_.address.value);
  ip.dst_addr = rte_cpu_to_be_32(heading.destination.value);
  std::byte* header = put_header(ip).data();
  if (heading.router_alert) put_header(kRouterAlert);
  seal({header, header_size}, offsetof(rte_ipv4_hdr, hdr_checksum));
}

void seal_message(MutableBytes message) { seal(message, 2); }

}  // namespace penstock::nic
