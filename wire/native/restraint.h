#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/clock.h"

namespace penstock::wire::native {

/// The window of a sender that gives way to others. As in LEDBAT, a round trip that is longer than
/// the shortest shows a queue, so it backs off before anything is lost.
class Restraint {
 public:
  /// The most that it would have others wait.
  static constexpr Duration kTolerableQueue = std::chrono::milliseconds{2};
  static constexpr std::size_t kLeastWindow = 2;

  explicit Restraint(std::size_t most) : most_{std::max(most, kLeastWindow)} {}

  [[nodiscard]] std::size_t window() const { return window_; }
  /// The packets that the path carries in the tolerable time. More at once would be a queue that
  /// the first of them does not see.
  [[nodiscard]] std::size_t longest_burst() const {
    return std::max<std::size_t>(window_ * kTolerableQueue / std::max(trip_, kTolerableQueue), 1);
  }

  void measure(Duration round_trip) { best_of_round_ = std::min(best_of_round_, round_trip); }

  /// A round ends when a window of packets has arrived. Its best trip counts, since a receiver
  /// that is busy for a moment is no queue.
  void note_arrival(std::size_t packets, Instant now) {
    if ((arrived_ += packets) < window_ || best_of_round_ == Duration::max()) return;
    arrived_ = 0;
    trip_ = std::exchange(best_of_round_, Duration::max());
    if (trip_ - shortest_with(trip_, now) > kTolerableQueue) return shrink_to(window_ * 3 / 4);
    window_ = std::min(has_shrunk_ ? window_ + 1 : 2 * window_, most_);
  }

  void note_loss() { shrink_to(window_ / 2); }

 private:
  /// Of the last minute or two, since a route may change.
  Duration shortest_with(Duration trip, Instant now) {
    if (now >= minute_ends_) {
      shortest_before_ = std::exchange(shortest_, Duration::max());
      minute_ends_ = now + std::chrono::minutes{1};
    }
    shortest_ = std::min(shortest_, trip);
    return std::min(shortest_, shortest_before_);
  }

  void shrink_to(std::size_t window) {
    window_ = std::max(window, kLeastWindow);
    has_shrunk_ = true;
    arrived_ = 0;
  }

  std::size_t most_;
  std::size_t window_ = kLeastWindow;
  bool has_shrunk_ = false;
  std::size_t arrived_ = 0;
  Duration trip_{};  ///< the best of the last round
  Duration best_of_round_ = Duration::max();
  Duration shortest_ = Duration::max();
  Duration shortest_before_ = Duration::max();
  Instant minute_ends_;
};

}  // namespace penstock::wire::native
