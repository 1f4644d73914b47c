#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace penstock {

/// So many things a second, of which 10 ms' worth may come at once.
class Rate {
 public:
  constexpr Rate(std::uint64_t each_second, std::uint64_t least_burst)
      : interval_{(std::nano::den + each_second - 1) / each_second},
        burst_{std::max(each_second / 100, least_burst)} {}

  [[nodiscard]] constexpr std::uint64_t burst() const { return burst_; }
  [[nodiscard]] constexpr Duration time_for(std::uint64_t count) const {
    return interval_ * static_cast<Duration::rep>(count);
  }

 private:
  Duration interval_;
  std::uint64_t burst_;
};

/// How much of a rate has been used: a token bucket, kept as one instant.
class Allowance {
 public:
  [[nodiscard]] std::uint64_t available(const Rate& rate, Instant now) const {
    return std::max(now - saving_since(rate, now), Duration::zero()) / rate.time_for(1);
  }

  /// `count` is no more than a burst.
  [[nodiscard]] Instant when_available(const Rate& rate, std::uint64_t count) const {
    return spent_until_ + rate.time_for(count);
  }

  void spend(const Rate& rate, std::uint64_t count, Instant now) {
    spent_until_ = saving_since(rate, now) + rate.time_for(count);
  }

 private:
  [[nodiscard]] Instant saving_since(const Rate& rate, Instant now) const {
    return std::max(spent_until_, now - rate.time_for(rate.burst()));
  }

  Instant spent_until_;
};

}  // namespace penstock
