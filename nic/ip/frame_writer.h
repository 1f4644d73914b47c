#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "nic/ip/station.h"

namespace penstock::nic {

inline constexpr std::uint8_t kUnicastTtl = 64;

struct IpHeading {
  Mac next_hop;
  Ipv4 destination;
  std::uint8_t protocol = 0;
  std::uint8_t ttl = kUnicastTtl;
  std::size_t body_size = 0;
  bool router_alert = false;
};

/// Writes one frame from a station, front to back, into room that the caller knows is enough.
class FrameWriter {
 public:
  FrameWriter(const Station& from, MutableBytes room) : from_{from}, room_{room} {}

  void put_ethernet(Mac to, std::uint16_t ether_type);
  void put_ethernet_and_ip(const IpHeading& heading);
  /// Returns where the bytes now lie.
  MutableBytes put(Bytes bytes);

  template <typename Header>
  MutableBytes put_header(const Header& header) {
    return put(bytes_in(header));
  }

  [[nodiscard]] const Station& from() const { return from_; }
  [[nodiscard]] Bytes frame() const { return room_.first(size_); }

 private:
  Station from_;
  MutableBytes room_;
  std::size_t size_ = 0;
};

/// Sets the checksum of an ICMP or IGMP message.
void seal_message(MutableBytes message);

}  // namespace penstock::nic
