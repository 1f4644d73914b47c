#include "nic/ip/checksum.h"

#include <rte_ip.h>

// The choice between clones is made before ThreadSanitizer has started, which it cannot survive.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define WIDEST_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define WIDEST_VECTORS
#endif

namespace penstock::nic {

// DPDK's own loop takes two bytes a step, so it gets only the tail.
WIDEST_VECTORS std::uint16_t sum_of(Bytes bytes) {
  using Lanes = std::uint32_t __attribute__((vector_size(32)));
  Lanes sums{};
  for (; bytes.size() >= sizeof(Lanes); bytes = bytes.subspan(sizeof(Lanes))) {
    Lanes words;
    std::memcpy(&words, bytes.data(), sizeof words);
    sums += (words & 0xFFFF) + (words >> 16);
  }
  // 32,768 words of 16 bits cannot overflow 32.
  std::uint32_t sum = rte_raw_cksum(bytes.data(), bytes.size());
  for (unsigned lane = 0; lane < sizeof(Lanes) / sizeof sum; ++lane) sum += sums[lane];
  return fold(sum);
}

}  // namespace penstock::nic
