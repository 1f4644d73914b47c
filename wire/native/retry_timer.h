#pragma once

#include <algorithm>

#include "base/clock.h"

namespace penstock::wire::native {

/// Says when to ask again: after a few round trips, and twice as late for each try in vain.
class RetryTimer {
 public:
  static constexpr Duration kShortest = std::chrono::milliseconds{4};
  static constexpr Duration kLongest = std::chrono::milliseconds{250};

  /// Only for what was sent once, since a reply to a repeat could be to either.
  void measure(Duration round_trip) { round_trip_ += (round_trip - round_trip_) / 4; }
  /// For what was sent again, from its first sending. That says little, but without it a path that
  /// is slower than the first wait would never be measured, and everything be repeated for ever.
  void measure_at_most(Duration round_trip) { measure(std::min(round_trip, first_wait())); }

  void start(Instant now) { due_ = now + wait(); }
  void fire_at(Instant time) { due_ = time; }
  void stop() { due_ = kNever; }
  void note_failure() { ++failures_; }
  void note_progress() { failures_ = 0; }

  [[nodiscard]] Instant due() const { return due_; }
  [[nodiscard]] unsigned failures() const { return failures_; }

 private:
  [[nodiscard]] Duration first_wait() const {
    return std::clamp(3 * round_trip_, kShortest, kLongest);
  }
  [[nodiscard]] Duration wait() const {
    return std::min(first_wait() * (1 << std::min(failures_, 8U)), kLongest);
  }

  Instant due_ = kNever;
  Duration round_trip_{0};
  unsigned failures_ = 0;
};

}  // namespace penstock::wire::native
