#include "dataplane/stream/packet_chain.h"

#include <cstdint>
#include <utility>

namespace penstock::dataplane {

bool PacketChain::open(std::size_t header_size) {
  head_ = pools_.allocate();
  if (!head_) return false;
  tail_ = head_.get();
  cursor_ = header() + header_size;
  return true;
}

bool PacketChain::share(rte_mbuf* buffer, Bytes bytes) {
  // The last segment that the port allows is kept for copying whatever follows.
  if (head_->nb_segs + 2U > max_segments_) return false;
  nic::Mbuf segment = pools_.share(buffer, bytes);
  if (!segment) return false;
  seal_tail();
  head_->pkt_len += segment->data_len;
  link(std::move(segment));
  return true;
}

nic::Mbuf PacketChain::close() {
  seal_tail();
  return std::move(head_);
}

bool PacketChain::add_direct_segment() {
  nic::Mbuf segment = pools_.allocate();
  if (!segment) return false;
  cursor_ = rte_pktmbuf_mtod(segment, std::byte*);
  link(std::move(segment));
  return true;
}

void PacketChain::link(nic::Mbuf segment) {
  tail_->next = segment.release();
  tail_ = tail_->next;
  ++head_->nb_segs;
}

/// Lengths are written once for a segment, so that a copy touches only the cursor.
void PacketChain::seal_tail() {
  if (cursor_ == nullptr) return;
  tail_->data_len = static_cast<std::uint16_t>(cursor_ - rte_pktmbuf_mtod(tail_, std::byte*));
  head_->pkt_len += tail_->data_len;
  cursor_ = nullptr;
}

}  // namespace penstock::dataplane
