#pragma once

#include <rte_ip.h>
#include <rte_udp.h>

#include <array>
#include <cstdint>

#include "nic/ip/checksum.h"
#include "nic/ip/station.h"

namespace penstock::nic {

/// One way for UDP packets to go.
struct UdpPath {
  Station from;
  std::uint16_t source_port = 0;
  Mac next_hop;
  Endpoint destination;
  std::uint8_t ttl = 1;
};

/// The Ethernet, IP and UDP headers of a path, ready but for lengths and checksums. Both writers
/// put them just before a payload, and may overwrite `kRoom` bytes there.
class UdpHeaders {
 public:
  static constexpr std::size_t kRoom = 48;

  explicit UdpHeaders(const UdpPath& path);

  [[nodiscard]] std::size_t size() const { return size_; }

  void write(std::byte* payload, std::size_t payload_size, std::uint16_t payload_sum) const {
    const Lengths lengths{payload_size};
    // The UDP length counts twice: it is in the pseudo-header too.
    const std::uint16_t udp =
        checksum_for(pseudo_sum_ + ports_sum_ + 2 * lengths.udp + payload_sum);
    // Zero would say that there is no checksum.
    stamp(payload, lengths, checksum_for(ip_sum_ + lengths.ip), udp == 0 ? kIntact : udp);
  }

  /// Leaves the checksums as a NIC that completes them expects to find them.
  void write_for_offload(std::byte* payload, std::size_t payload_size) const {
    const Lengths lengths{payload_size};
    stamp(payload, lengths, 0, fold(pseudo_sum_ + lengths.udp));
  }

 private:
  struct Lengths {
    explicit Lengths(std::size_t payload)
        : ip{rte_cpu_to_be_16(sizeof(rte_ipv4_hdr) + sizeof(rte_udp_hdr) + payload)},
          udp{rte_cpu_to_be_16(sizeof(rte_udp_hdr) + payload)} {}

    rte_be16_t ip;
    rte_be16_t udp;
  };

  void stamp(std::byte* payload, Lengths lengths, rte_be16_t ip_check, rte_be16_t udp_check) const {
    std::memcpy(payload - kRoom, bytes_.data(), kRoom);
    std::byte* udp = payload - sizeof(rte_udp_hdr);
    std::byte* ip = udp - sizeof(rte_ipv4_hdr);
    store(ip + offsetof(rte_ipv4_hdr, total_length), lengths.ip, std::endian::native);
    store(ip + offsetof(rte_ipv4_hdr, hdr_checksum), ip_check, std::endian::native);
    store(udp + offsetof(rte_udp_hdr, dgram_len), lengths.udp, std::endian::native);
    store(udp + offsetof(rte_udp_hdr, dgram_cksum), udp_check, std::endian::native);
  }

  /// The headers lie at its end, so that one copy of a fixed size serves with a tag or without.
  std::array<std::byte, kRoom> bytes_{};
  std::uint16_t size_;
  // The sums of all that is the same in every packet.
  std::uint16_t ip_sum_;
  std::uint16_t pseudo_sum_;
  std::uint16_t ports_sum_;
};

}  // namespace penstock::nic
