#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "nic/ethernet/directory.h"
#include "nic/ethernet/transmitter.h"

namespace penstock::nic {

/// Sends one worker's unicast frames, and holds them in order while ARP seeks their next hop.
/// The limits keep dead hosts from draining the worker's pool.
class WaitingRoom {
 public:
  static constexpr std::size_t kMaxNeighbours = 64;
  static constexpr std::size_t kMaxFramesOfEach = 256;
  static constexpr std::size_t kMaxFrames = 1024;

  WaitingRoom(Transmitter& transmitter, Tally& tally) : transmitter_{transmitter}, tally_{tally} {}

  /// `frame` is complete but for its destination's Ethernet address.
  void send(Mbuf frame, const std::shared_ptr<Neighbour>& next_hop);

  /// Sends or drops the frames of neighbours that are no longer sought. True if there were any.
  bool release() { return held_ != 0 && release_settled(); }

 private:
  struct Line {
    std::shared_ptr<Neighbour> neighbour;  ///< shared, because its last route may go meanwhile
    Batch<kMaxFramesOfEach> frames;
  };

  Line* line_of(const Neighbour* neighbour);
  void hold(Mbuf frame, const std::shared_ptr<Neighbour>& next_hop);
  bool release_settled();
  void release(Line& line);
  void dispatch(Mbuf frame, const Neighbour& next_hop);

  Transmitter& transmitter_;
  Tally& tally_;
  std::size_t held_ = 0;
  std::array<Line, kMaxNeighbours> lines_;
};

}  // namespace penstock::nic
