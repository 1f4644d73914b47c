#pragma once

#include <array>
#include <span>

#include "nic/ethernet/link.h"
#include "nic/ip/packet.h"
#include "nic/tally.h"

namespace penstock::nic {

/// Turns one worker's frames into its datagrams, and passes on those that are another's.
/// It never writes to a frame of one segment.
class Receiver {
 public:
  Receiver(Link& link, unsigned worker, Tally& tally)
      : link_{link}, worker_{worker}, tally_{tally}, next_queue_{worker} {}

  std::span<const Datagram> receive(Instant now);

 private:
  void take_inbox();
  bool may_play_recording(Instant now);
  void read_device();
  void sort_frames();
  void sort_frame(std::size_t index, const Directory& directory);
  [[nodiscard]] Fault parse(rte_mbuf* frame, Packet& packet) const;
  [[nodiscard]] bool is_intact(const Packet& packet, const rte_mbuf* frame) const;
  void pass_control(Mbuf frame);
  void hand_over();

  Link& link_;
  unsigned worker_;
  Tally& tally_;
  unsigned next_queue_;
  Instant recording_starts_ = kNever;

  Batch<kBurst> from_device_;
  Batch<kBurst> from_inbox_;
  std::size_t count_ = 0;
  std::array<Datagram, 2 * kBurst> datagrams_;

  // A run of datagrams for one other worker, which owns their frames until it crosses the ring.
  unsigned run_worker_ = 0;
  std::size_t run_length_ = 0;
  std::array<Datagram, kBurst> run_;
};

}  // namespace penstock::nic
