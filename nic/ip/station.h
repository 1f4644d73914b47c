#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "base/endpoint.h"

namespace penstock::nic {

/// An Ethernet address, in the low 48 bits.
struct Mac {
  std::uint64_t value = 0;

  static Mac load(const void* from) {
    const auto* bytes = static_cast<const std::byte*>(from);
    return {std::uint64_t{load_big<std::uint16_t>(bytes)} << 32 |
            load_big<std::uint32_t>(bytes + 2)};
  }

  void store(void* to) const {
    auto* bytes = static_cast<std::byte*>(to);
    store_big(bytes, static_cast<std::uint16_t>(value >> 32));
    store_big(bytes + 2, static_cast<std::uint32_t>(value));
  }

  friend constexpr bool operator==(Mac, Mac) = default;
};

inline constexpr Mac kBroadcastMac{0xFFFF'FFFF'FFFF};

constexpr Mac mac_of_group(Ipv4 group) { return {0x0100'5E00'0000U | (group.value & 0x7F'FFFF)}; }

/// Who a port is on its network.
struct Station {
  Mac mac;
  Ipv4 address;
  std::uint16_t vlan = 0;  ///< 0 for untagged
};

}  // namespace penstock::nic
