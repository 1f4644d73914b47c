#pragma once

#include <cstdint>

#include "base/bytes.h"

/// The Internet checksum. Sums are kept as they lie in a packet, so they need no byte swapping.
namespace penstock::nic {

constexpr std::uint16_t fold(std::uint32_t sum) {
  sum = (sum >> 16) + (sum & 0xFFFF);
  return static_cast<std::uint16_t>((sum >> 16) + sum);
}

/// The one's complement sum of at most 64 kB. Intact data that holds its checksum gives `kIntact`.
std::uint16_t sum_of(Bytes bytes);

inline constexpr std::uint16_t kIntact = 0xFFFF;

/// The checksum that makes data with this sum intact.
constexpr std::uint16_t checksum_for(std::uint32_t sum) {
  return static_cast<std::uint16_t>(~fold(sum));
}

}  // namespace penstock::nic
