#include "nic/ethernet/receiver.h"

#include <rte_prefetch.h>

namespace penstock::nic {

std::span<const Datagram> Receiver::receive(Instant now) {
  from_device_.clear();
  from_inbox_.clear();
  count_ = 0;
  if (link_.workers > 1) take_inbox();
  if (worker_ < link_.traits.queues && (!link_.traits.is_recording || may_play_recording(now))) {
    read_device();
    if (!from_device_.empty()) sort_frames();
  }
  tally_.add(Count::kDelivered, count_);
  return {datagrams_.data(), count_};
}

void Receiver::take_inbox() {
  count_ = link_.inboxes[worker_].pop(std::span{datagrams_}.first(kBurst));
  for (const Datagram& datagram : std::span{datagrams_}.first(count_)) {
    rte_prefetch0(datagram.payload.data());
    from_inbox_.push(Mbuf{datagram.buffer});
  }
}

// A file would otherwise be over before anyone listened, or outrun the other workers.
bool Receiver::may_play_recording(Instant now) {
  if (recording_starts_ == kNever) {
    const SharedDirectory::View directory{link_.directory, worker_};
    if (directory->listeners.empty()) return false;
    recording_starts_ = now + link_.settings.read_after;
  }
  const auto has_room = [](const auto& ring) { return ring.room() >= kBurst; };
  return now >= recording_starts_ && std::ranges::all_of(link_.inboxes, has_room);
}

// Takes the worker's queues in turn, until one has frames.
void Receiver::read_device() {
  const unsigned first = next_queue_;
  do {
    from_device_.fill([&](auto free) { return link_.device->receive(next_queue_, free); });
    next_queue_ += link_.workers;
    if (next_queue_ >= link_.traits.queues) next_queue_ = worker_;
  } while (from_device_.empty() && next_queue_ != first);
}

// Flattened, so that a frame's fields go from its headers to its datagram without a stop in memory.
[[gnu::flatten]] void Receiver::sort_frames() {
  tally_.add(Count::kReceived, from_device_.size());
  for (const rte_mbuf* frame : from_device_.packets()) rte_prefetch0(segment_bytes(frame).data());
  const SharedDirectory::View directory{link_.directory, worker_};
  for (std::size_t i = 0; i < from_device_.size(); ++i) sort_frame(i, *directory);
  hand_over();
}

inline Fault Receiver::parse(rte_mbuf* frame, Packet& packet) const {
  if (rte_pktmbuf_linearize(frame) != 0) return Count::kTooLongToReceive;
  if (const Fault fault = parse_frame(segment_bytes(frame), packet)) return fault;
  // Some NICs take the tag off although nobody asked.
  const bool stripped = (frame->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED) != 0;
  const std::uint16_t vlan = stripped ? frame->vlan_tci & kVlanIdMask : packet.vlan;
  if (vlan != link_.station.vlan) return Count::kOtherVlan;
  return {};
}

inline bool Receiver::is_intact(const Packet& packet, const rte_mbuf* frame) const {
  // "Bad" is not believed: some NICs say so of a packet with no checksum. "None" is
  // a virtual NIC's word for intact data whose checksum was never completed.
  const std::uint64_t verdict = frame->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK;
  if (verdict == RTE_MBUF_F_RX_L4_CKSUM_GOOD && link_.settings.offloads) return true;
  if (verdict == RTE_MBUF_F_RX_L4_CKSUM_NONE) return true;
  const UdpChecksum checksum = check_udp(packet);
  return checksum == UdpChecksum::kGood ||
         (checksum == UdpChecksum::kUnfinished && link_.traits.sees_unfinished_checksums);
}

inline void Receiver::sort_frame(std::size_t index, const Directory& directory) {
  rte_mbuf* frame = from_device_.packets()[index];
  Packet packet;
  if (const Fault fault = parse(frame, packet)) return tally_.add(*fault);
  if (packet.protocol != Protocol::kUdp) return pass_control(from_device_.take(index));
  const Directory::Listening* listener = directory.listener_of(packet.destination);
  if (listener == nullptr) return tally_.add(Count::kNoListener);
  if (!is_intact(packet, frame)) return tally_.add(Count::kBadChecksum);

  const Datagram datagram{frame, packet.udp_payload(), packet.source, listener->address};
  if (listener->worker == worker_) {
    datagrams_[count_++] = datagram;
    return;
  }
  if (listener->worker != run_worker_) hand_over();
  run_worker_ = listener->worker;
  run_[run_length_] = datagram;
  run_[run_length_++].buffer = from_device_.take(index).release();
}

void Receiver::pass_control(Mbuf frame) {
  if (!link_.control.push(std::move(frame))) tally_.add(Count::kWorkerBusy);
}

void Receiver::hand_over() {
  if (run_length_ == 0) return;
  const auto run = std::span{run_}.first(std::exchange(run_length_, 0));
  for (const Datagram& refused : run.subspan(link_.inboxes[run_worker_].push(run))) {
    tally_.add(Count::kWorkerBusy);
    rte_pktmbuf_free(refused.buffer);
  }
}

}  // namespace penstock::nic
