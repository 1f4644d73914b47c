#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/bytes.h"

/// The Internet checksum. Sums are kept as they lie in a packet, so they need no byte swapping.
namespace penstock::nic {

constexpr std::uint16_t fold(std::uint32_t sum) {
  sum = (sum >> 16) + (sum & 0xFFFF);
  return static_cast<std::uint16_t>((sum >> 16) + sum);
}

inline constexpr std::size_t kChecksumBlock = 64;

/// The unfolded sum of whole blocks, by vector instructions.
std::uint32_t sum_of_blocks(Bytes blocks);

/// The one's complement sum of at most 64 kB. Intact data that holds its checksum gives `kIntact`.
/// DPDK's own takes two bytes a step.
inline std::uint16_t sum_of(Bytes bytes) {
  const std::size_t in_blocks = bytes.size() / kChecksumBlock * kChecksumBlock;
  std::uint64_t sum = in_blocks != 0 ? sum_of_blocks(bytes.first(in_blocks)) : 0;
  const std::byte* next = bytes.data() + in_blocks;
  for (std::size_t words = bytes.size() % kChecksumBlock / 4; words > 0; --words, next += 4) {
    sum += load<std::uint32_t>(next, std::endian::native);
  }
  if ((bytes.size() & 2) != 0) sum += load<std::uint16_t>(next, std::endian::native);
  if ((bytes.size() & 1) != 0) {
    sum += std::bit_cast<std::uint16_t>(std::array{bytes.back(), std::byte{0}});
  }
  return fold(static_cast<std::uint32_t>((sum >> 16) + (sum & 0xFFFF)));
}

inline constexpr std::uint16_t kIntact = 0xFFFF;

/// The checksum that makes data with this sum intact.
constexpr std::uint16_t checksum_for(std::uint32_t sum) {
  return static_cast<std::uint16_t>(~fold(sum));
}

}  // namespace penstock::nic
