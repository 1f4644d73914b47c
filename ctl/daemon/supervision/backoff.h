#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/clock.h"

namespace penstock::ctl {

/// Spaces out restarts: the first is at once, and each early death doubles the wait.
class Backoff {
 public:
  static constexpr Duration kFirstWait = std::chrono::milliseconds{100};
  static constexpr Duration kLongestWait = std::chrono::seconds{5};
  static constexpr Duration kSoundLife = std::chrono::seconds{10};

  [[nodiscard]] Duration wait_after(Duration life) {
    if (life >= kSoundLife) next_ = Duration::zero();
    return std::exchange(next_, std::clamp(2 * next_, kFirstWait, kLongestWait));
  }

 private:
  Duration next_{0};
};

}  // namespace penstock::ctl
