#include "nic/ethernet/chain_summer.h"

#include "base/bytes.h"

namespace penstock::nic {

std::uint16_t ChainSummer::sum_of_segments(const rte_mbuf* chain) {
  std::uint32_t total = 0;
  std::size_t offset = 0;
  for (const rte_mbuf* segment = chain; segment != nullptr; segment = segment->next) {
    const std::uint16_t part =
        RTE_MBUF_CLONED(segment) ? sum_of_view(segment) : sum_of(segment_bytes(segment));
    // At an odd offset, each byte lies in the other half of its word.
    total += offset % 2 == 0 ? part : byte_swap(part);
    offset += segment->data_len;
  }
  return fold(total);
}

std::uint16_t ChainSummer::sum_of_view(const rte_mbuf* view) {
  const Bytes bytes = segment_bytes(view);
  const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(bytes.data()) * kGoldenSpread;
  Known& known = known_[hash >> (64 - kPlaceBits)];
  if (known.bytes.data() == bytes.data() && known.bytes.size() == bytes.size()) return known.sum;

  if (held_.full()) clear();
  rte_mbuf* buffer = buffer_under(view);
  rte_mbuf_refcnt_update(buffer, 1);
  held_.push(Mbuf{buffer});
  known = {bytes, sum_of(bytes)};
  return known.sum;
}

void ChainSummer::clear() {
  known_ = {};
  held_.clear();
}

}  // namespace penstock::nic
