#pragma once

#include <rte_ring.h>

#include <span>
#include <type_traits>

#include "nic/aligned_block.h"
#include "nic/mbuf.h"

namespace penstock::nic {

/// A bounded queue from any number of threads to one. `T` is an `rte_mbuf*`, or holds one as its
/// `buffer`, and the ring owns that packet while it has the item.
template <typename T>
requires std::is_trivially_copyable_v<T>
class Ring {
 public:
  /// `slots` is a power of two, and the ring holds one item fewer.
  explicit Ring(unsigned slots)
      : ring_{allocate_aligned<rte_ring>(rte_ring_get_memsize_elem(kItemSize, slots))} {
    rte_ring_init(ring_.get(), "", slots, RING_F_SC_DEQ);
  }
  Ring(Ring&&) noexcept = default;
  ~Ring() {
    for (T item; ring_ && pop({&item, 1}) != 0;) rte_pktmbuf_free(packet_of(item));
  }

  /// Takes as many items from the front as fit, and returns how many.
  std::size_t push(std::span<const T> items) {
    return rte_ring_mp_enqueue_burst_elem(get(), items.data(), kItemSize, items.size(), nullptr);
  }

  /// Frees the packet if there is no room for it.
  bool push(Mbuf packet) {
    rte_mbuf* const raw = packet.release();
    if (push({&raw, 1}) == 1) return true;
    rte_pktmbuf_free(raw);
    return false;
  }

  std::size_t pop(std::span<T> into) {
    return rte_ring_sc_dequeue_burst_elem(get(), into.data(), kItemSize, into.size(), nullptr);
  }

  [[nodiscard]] bool empty() const { return rte_ring_empty(get()) != 0; }
  [[nodiscard]] std::size_t room() const { return rte_ring_free_count(get()); }
  [[nodiscard]] rte_ring* get() const { return ring_.get(); }

 private:
  static constexpr unsigned kItemSize = sizeof(T);

  static rte_mbuf* packet_of(rte_mbuf* packet) { return packet; }
  static rte_mbuf* packet_of(const auto& item) { return item.buffer; }

  AlignedBlock<rte_ring> ring_;
};

using FrameRing = Ring<rte_mbuf*>;

}  // namespace penstock::nic
