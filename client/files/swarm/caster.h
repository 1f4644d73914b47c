#pragma once

#include <deque>
#include <optional>

#include "base/clock.h"
#include "client/files/swarm/holdings.h"

namespace penstock::client::files {

/// A coded block for every receiver that can hear the sender's multicast.
struct Cast {
  std::uint64_t serial = 0;
  Holds block;
  Bytes body;
};

/// Picks the blocks to multicast: each piece once, as fast as most receivers hear it. What one of
/// them misses, it gets from the others. If most stay deaf it stops for good.
/// It has no socket or clock.
class Caster {
 public:
  Caster(PieceIndex pieces, Random& random) : pieces_{pieces}, random_{random} {}

  void hear(std::uint64_t serial);
  /// The next to send, without its body, if one may leave now.
  std::optional<Cast> next(std::span<const Holdings* const> receivers, Instant now);

  /// It has done all that it will for the pieces before this one.
  [[nodiscard]] PieceIndex settled() const;

 private:
  struct Flight {
    std::uint64_t serial = 0;
    PieceIndex piece = 0;
    Instant left_at;
    std::size_t heard = 0;
  };

  void land(std::span<const Holdings* const> receivers, Instant now);

  PieceIndex pieces_;
  Random& random_;
  PieceIndex next_ = 0;
  Span sent_;  ///< of that piece
  std::uint64_t serial_ = 0;
  std::deque<Flight> flights_;
  int credit_ = 8;
};

}  // namespace penstock::client::files
