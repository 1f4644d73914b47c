#pragma once

#include <rte_mbuf.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "base/bytes.h"

namespace penstock::nic {

struct FreeMbuf {
  void operator()(rte_mbuf* chain) const { rte_pktmbuf_free(chain); }
};

/// Owns an mbuf and the segments chained to it.
using Mbuf = std::unique_ptr<rte_mbuf, FreeMbuf>;

/// The data of one segment.
inline MutableBytes segment_bytes(const rte_mbuf* segment) {
  return {static_cast<std::byte*>(segment->buf_addr) + segment->data_off, segment->data_len};
}

/// The mbuf that owns the bytes of an indirect one.
inline rte_mbuf* buffer_under(const rte_mbuf* view) {
  return rte_mbuf_from_indirect(const_cast<rte_mbuf*>(view));
}

/// Copies `bytes` to the end of a packet. False if its last segment has no room for them.
inline bool append(rte_mbuf* packet, Bytes bytes) {
  char* end = bytes.size() <= UINT16_MAX ? rte_pktmbuf_append(packet, bytes.size()) : nullptr;
  if (end != nullptr) std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(end));
  return end != nullptr;
}

/// Owns up to `Capacity` packets in order, as the array of pointers that DPDK's bulk calls take.
template <std::size_t Capacity>
class Batch {
 public:
  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { clear(); }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool full() const { return size_ == Capacity; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<rte_mbuf*> packets() { return {slots_.data(), size_}; }

  /// The batch must not be full.
  void push(Mbuf packet) { slots_[size_++] = packet.release(); }

  /// Lets `source` write packets into the free slots, and owns as many as it returns.
  template <typename Source>
  std::size_t fill(Source source) {
    const std::size_t count = source(std::span{slots_}.subspan(size_));
    size_ += count;
    return count;
  }

  /// Offers the packets to `sink`, which takes as many from the front as it returns.
  template <typename Sink>
  std::size_t drain(Sink sink) {
    const std::size_t count = sink(packets());
    if (count != 0) std::copy(slots_.data() + count, slots_.data() + size_, slots_.data());
    size_ -= count;
    return count;
  }

  /// Takes one packet out, and leaves null in its place.
  Mbuf take(std::size_t index) { return Mbuf{std::exchange(slots_[index], nullptr)}; }

  void clear() {
    if (size_ != 0) rte_pktmbuf_free_bulk(slots_.data(), std::exchange(size_, 0));
  }

 private:
  std::size_t size_ = 0;
  std::array<rte_mbuf*, Capacity> slots_{};
};

/// For a packet of one segment, once that is written.
inline Mbuf with_size(Mbuf packet, std::size_t size) {
  packet->pkt_len = packet->data_len = static_cast<std::uint16_t>(size);
  return packet;
}

}  // namespace penstock::nic
