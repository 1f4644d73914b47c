#include "journal/disk/block.h"

#include <xxhash.h>

namespace penstock::journal {

std::uint64_t checksum(Bytes bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t Frame::sum_at(std::uint64_t address) const {
  return checksum(bytes_in(*this).first(sizeof(Frame) - sizeof sum), address);
}

}  // namespace penstock::journal
