#include "nic/ip/checksum.h"

// The choice between clones is made before ThreadSanitizer has started, which it cannot survive.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define WIDEST_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define WIDEST_VECTORS
#endif

namespace penstock::nic {

// The 32,768 words of a datagram cannot overflow 32 bits, in a lane or in their total.
WIDEST_VECTORS std::uint32_t sum_of_blocks(Bytes blocks) {
  using Lanes = std::uint32_t __attribute__((vector_size(kChecksumBlock / 2)));
  Lanes wholes{};
  Lanes highs{};
  for (std::size_t at = 0; at < blocks.size(); at += kChecksumBlock) {
    Lanes first;
    Lanes second;
    std::memcpy(&first, &blocks[at], sizeof first);
    std::memcpy(&second, &blocks[at + sizeof first], sizeof second);
    wholes += first + second;
    highs += (first >> 16) + (second >> 16);
  }
  // However often the wholes wrapped, taking the high words out leaves the sum of the low ones.
  const Lanes sums = wholes - (highs << 16) + highs;
  return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

}  // namespace penstock::nic
