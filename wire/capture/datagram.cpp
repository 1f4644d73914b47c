#include "wire/capture/datagram.h"

namespace penstock::wire::capture {
namespace {

template <typename T>
using OrSkip = tl::expected<T, Skip>;

enum class LinkType : std::uint16_t {
  kNull = 0,
  kEthernet = 1,
  kOldRaw = 12,
  kRaw = 101,
  kLoop = 108,
  kCooked = 113,
  kIpv4 = 228,
  kCooked2 = 276,
};

constexpr std::uint16_t kIpv4EtherType = 0x0800;
constexpr std::size_t kTagSize = 4;
constexpr std::size_t kMinIpHeader = 20;
constexpr std::size_t kUdpHeader = 8;
constexpr std::byte kUdpProtocol{17};
constexpr std::uint16_t kFragmentBits = 0x3FFF;  // "more fragments", and the offset

/// The reason to give when a frame ends before its headers say that it does.
tl::unexpected<Skip> too_short(const Frame& frame) {
  return tl::unexpected{frame.wire_size > frame.bytes.size() ? Skip::kSnapped : Skip::kBadHeader};
}

bool is_vlan(std::uint16_t ether_type) {
  return ether_type == 0x8100 || ether_type == 0x88A8 || ether_type == 0x9100;
}

OrSkip<Bytes> after_ether_type(const Frame& frame, std::size_t type_at, std::size_t header_size) {
  for (; header_size <= frame.bytes.size(); header_size += kTagSize) {
    const auto type = load_big<std::uint16_t>(&frame.bytes[type_at]);
    if (type == kIpv4EtherType) return frame.bytes.subspan(header_size);
    if (!is_vlan(type)) return tl::unexpected{Skip::kNotIpv4};
    type_at = header_size + 2;
  }
  return too_short(frame);
}

/// The family is in the byte order of the capturing host, which the file does not state.
OrSkip<Bytes> after_address_family(const Frame& frame) {
  constexpr std::uint32_t kInet = 2;
  if (frame.bytes.size() < sizeof kInet) return too_short(frame);
  const auto family = load_big<std::uint32_t>(frame.bytes.data());
  if (family != kInet && family != byte_swap(kInet)) return tl::unexpected{Skip::kNotIpv4};
  return frame.bytes.subspan(sizeof kInet);
}

OrSkip<Bytes> ip_packet_of(const Frame& frame) {
  switch (LinkType{frame.link_type}) {
    case LinkType::kEthernet: return after_ether_type(frame, 12, 14);
    case LinkType::kCooked: return after_ether_type(frame, 14, 16);
    case LinkType::kCooked2: return after_ether_type(frame, 0, 20);
    case LinkType::kNull:
    case LinkType::kLoop: return after_address_family(frame);
    case LinkType::kOldRaw:
    case LinkType::kRaw:
    case LinkType::kIpv4: return frame.bytes;
  }
  return tl::unexpected{Skip::kUnknownLink};
}

}  // namespace

OrSkip<Datagram> datagram_of(const Frame& frame) {
  const OrSkip<Bytes> found = ip_packet_of(frame);
  if (!found) return tl::unexpected{found.error()};
  const Bytes ip = *found;
  if (ip.size() < kMinIpHeader) return too_short(frame);
  if (ip[0] >> 4 != std::byte{4}) return tl::unexpected{Skip::kNotIpv4};
  if (ip[9] != kUdpProtocol) return tl::unexpected{Skip::kNotUdp};
  if ((load_big<std::uint16_t>(&ip[6]) & kFragmentBits) != 0) {
    return tl::unexpected{Skip::kFragment};
  }
  const std::size_t ip_header = (std::to_integer<std::size_t>(ip[0]) & 0xF) * 4;
  if (ip_header < kMinIpHeader) return tl::unexpected{Skip::kBadHeader};
  if (ip.size() < ip_header + kUdpHeader) return too_short(frame);

  // Only the UDP length is trusted: taps append timestamps, and offloads leave the IP length 0.
  const Bytes udp = ip.subspan(ip_header);
  const std::size_t length = load_big<std::uint16_t>(&udp[4]);
  if (length < kUdpHeader) return tl::unexpected{Skip::kBadHeader};
  if (length > udp.size()) return too_short(frame);
  return Datagram{.destination = {.address = Ipv4{load_big<std::uint32_t>(&ip[16])},
                                  .port = load_big<std::uint16_t>(&udp[2])},
                  .payload = udp.subspan(kUdpHeader, length - kUdpHeader)};
}

}  // namespace penstock::wire::capture
