#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "nic/ring_peer.h"

namespace penstock::bench {

/// Plays the network for one worker on a ring port, and times the worker.
///
/// The time covers its polls, and freeing what it sent, as a NIC's driver would. It leaves out
/// writing the input into mbufs, which a NIC would do.
class Player {
 public:
  struct Cost {
    Duration time{0};
    std::uint64_t bytes_allocated = 0;
  };
  /// For each destination, the events that it got, with their numbers.
  using Output = std::map<Endpoint, std::vector<std::pair<std::uint64_t, std::string>>>;

  Player(nic::RingPeer& peer, std::function<void(Instant)> poll)
      : peer_{peer}, poll_{std::move(poll)} {}

  /// Plays MoldUDP64 packets, renumbered to follow those before. Recording spoils the cost.
  Cost play(std::span<const std::string> packets, Output* record = nullptr);
  void follow_each_packet_with(nic::Frame frame) { follower_ = std::move(frame); }

 private:
  nic::Frame frame_of(std::string packet);
  rte_mbuf* load(const nic::Frame& frame);
  void run_worker(Cost& cost, Output* record);

  nic::RingPeer& peer_;
  std::function<void(Instant)> poll_;
  nic::Frame follower_;
  std::uint64_t next_ = 1;
  Instant now_;  ///< runs only while the worker does
};

}  // namespace penstock::bench
