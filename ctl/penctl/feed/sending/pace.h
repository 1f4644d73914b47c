#pragma once

#include <cstdint>
#include <optional>

#include "base/clock.h"

namespace penstock::penctl {

/// Decides when the packets of a replay leave. It is handed the time.
class Pace {
 public:
  static constexpr double kDefaultRate = 100'000;
  /// The least and the most that a rate or a speed can be.
  static constexpr double kSlowest = 0.001;
  static constexpr double kFastest = 1e9;

  /// `kDefaultRate`, and slower where packets are small, since it is packets that fill a buffer.
  static Pace gentle();
  static Pace at_rate(double events_a_second);
  /// The recording's own timing, `factor` times as fast.
  static Pace at_speed(double factor);

  /// Takes the next event, and returns how long after the first it is due. An event recorded at
  /// zero has no time, and goes with the one before it.
  Duration schedule(Duration recorded_at);

  /// When a packet leaves whose first event is `due`.
  Instant departure(Duration due, Instant now);

 private:
  double rate_ = 0;
  double speed_ = 0;
  Duration min_spacing_{};
  std::uint64_t events_ = 0;
  Duration first_recorded_{};
  Duration last_recorded_{};
  std::optional<Instant> start_;
  Instant next_free_{};
};

}  // namespace penstock::penctl
