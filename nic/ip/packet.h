#pragma once

#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_udp.h>

#include <cstdint>
#include <tl/expected.hpp>

#include "nic/ip/checksum.h"
#include "nic/ip/station.h"
#include "nic/tally.h"

/// Reads frames. Inline, because every received packet passes through here.
namespace penstock::nic {

inline constexpr std::uint16_t kVlanIdMask = 0x0FFF;

enum class Protocol : std::uint8_t { kUdp, kArp, kIgmp, kIcmp };

/// A frame whose link and IP headers are sound. It points into the frame.
struct Packet {
  Protocol protocol = Protocol::kUdp;
  std::uint16_t vlan = 0;
  Mac sender;
  Endpoint source;       ///< zero for ARP; the port is zero for all but UDP
  Endpoint destination;  ///< likewise
  Bytes body;            ///< from the protocol's own header to its end, without link padding

  [[nodiscard]] Bytes udp_payload() const { return body.subspan(sizeof(rte_udp_hdr)); }
};

/// A copy of the header at the front of `bytes`, which must be long enough.
template <typename Header>
Header header_at(Bytes bytes) {
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

/// The sum of UDP's pseudo-header.
inline std::uint32_t pseudo_header_sum(Ipv4 source, Ipv4 destination, std::uint16_t udp_length) {
  return fold(rte_cpu_to_be_32(source.value)) + fold(rte_cpu_to_be_32(destination.value)) +
         rte_cpu_to_be_16(IPPROTO_UDP) + rte_cpu_to_be_16(udp_length);
}

/// A packet, or the reason to drop the frame.
using Parsed = tl::expected<Packet, Count>;

inline Parsed parse_udp(Packet packet) {
  if (packet.body.size() < sizeof(rte_udp_hdr)) return tl::unexpected{Count::kMalformed};
  const auto udp = header_at<rte_udp_hdr>(packet.body);
  const std::size_t length = rte_be_to_cpu_16(udp.dgram_len);
  if (length < sizeof udp || length > packet.body.size()) return tl::unexpected{Count::kMalformed};
  packet.source.port = rte_be_to_cpu_16(udp.src_port);
  packet.destination.port = rte_be_to_cpu_16(udp.dst_port);
  packet.body = packet.body.first(length);
  return packet;
}

inline Parsed parse_ipv4_packet(Packet packet) {
  if (packet.body.size() < sizeof(rte_ipv4_hdr)) return tl::unexpected{Count::kMalformed};
  const auto ip = header_at<rte_ipv4_hdr>(packet.body);
  const std::size_t header_size = rte_ipv4_hdr_len(&ip);
  const std::size_t length = rte_be_to_cpu_16(ip.total_length);
  if (ip.version_ihl >> 4 != 4 || header_size < sizeof ip || length < header_size ||
      length > packet.body.size()) {
    return tl::unexpected{Count::kMalformed};
  }
  const std::uint16_t sum = header_size == sizeof ip ? rte_raw_cksum(&ip, sizeof ip)
                                                     : sum_of(packet.body.first(header_size));
  if (sum != kIntact) return tl::unexpected{Count::kBadChecksum};
  if ((ip.fragment_offset & RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)) != 0) {
    return tl::unexpected{Count::kFragment};
  }
  packet.source.address = {rte_be_to_cpu_32(ip.src_addr)};
  packet.destination.address = {rte_be_to_cpu_32(ip.dst_addr)};
  packet.body = packet.body.subspan(header_size, length - header_size);
  switch (ip.next_proto_id) {
    case IPPROTO_UDP: return parse_udp(packet);
    case IPPROTO_IGMP: packet.protocol = Protocol::kIgmp; return packet;
    case IPPROTO_ICMP: packet.protocol = Protocol::kIcmp; return packet;
    default: return tl::unexpected{Count::kOtherProtocol};
  }
}

/// Leaves the UDP checksum for later, so that a packet nobody wants is not read to its end.
inline Parsed parse_frame(Bytes frame) {
  // Long enough for a tag too: nothing that we accept is shorter.
  if (frame.size() < sizeof(rte_ether_hdr) + sizeof(rte_vlan_hdr)) {
    return tl::unexpected{Count::kMalformed};
  }
  const auto link = header_at<rte_ether_hdr>(frame);
  Packet packet{.sender = Mac::load(&link.src_addr), .body = frame.subspan(sizeof link)};
  rte_be16_t type = link.ether_type;
  if (type == RTE_BE16(RTE_ETHER_TYPE_VLAN)) {
    const auto tag = header_at<rte_vlan_hdr>(packet.body);
    packet.vlan = rte_be_to_cpu_16(tag.vlan_tci) & kVlanIdMask;
    packet.body = packet.body.subspan(sizeof tag);
    type = tag.eth_proto;
  }
  if (type == RTE_BE16(RTE_ETHER_TYPE_IPV4)) return parse_ipv4_packet(packet);
  if (type != RTE_BE16(RTE_ETHER_TYPE_ARP)) return tl::unexpected{Count::kOtherProtocol};
  packet.protocol = Protocol::kArp;
  return packet;
}

enum class UdpChecksum {
  kGood,        ///< or absent, which IPv4 allows
  kUnfinished,  ///< as a sender's kernel leaves it for a NIC to complete
  kBad,
};

inline UdpChecksum check_udp(const Packet& packet) {
  const std::uint16_t stated = header_at<rte_udp_hdr>(packet.body).dgram_cksum;
  if (stated == 0) return UdpChecksum::kGood;
  const std::uint32_t pseudo =
      pseudo_header_sum(packet.source.address, packet.destination.address, packet.body.size());
  if (fold(pseudo + sum_of(packet.body)) == kIntact) return UdpChecksum::kGood;
  return stated == fold(pseudo) ? UdpChecksum::kUnfinished : UdpChecksum::kBad;
}

}  // namespace penstock::nic
