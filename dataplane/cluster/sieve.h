#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "dataplane/cluster/trunk_plan.h"
#include "matcher/burst_reader.h"
#include "matcher/selector.h"

namespace penstock::dataplane {

/// Works out which appliances want each event, with an index of their filters. That is done once in
/// the cluster, and the answer travels with the event. Used by one worker.
class Sieve final : private matcher::Selector::Sink {
 public:
  static constexpr std::size_t kTargets = std::size_t{2} * Seats::kCount;

  static matcher::TargetId target_of(Seat seat, bool follows) {
    return 2 * seat + (follows ? 1 : 0);
  }

  explicit Sieve(const matcher::Selection& selection) : reader_{selection}, selector_{selection} {}

  /// Takes at most a burst. The answer lasts until the next call.
  std::span<const Seats> sift(std::span<const schemas::Event> events) {
    std::fill_n(wanted_by_.begin(), events.size(), Seats{});
    selector_.run(reader_.remember(events), *this);
    for (Seats& each : std::span{wanted_by_}.first(events.size())) each = each | unfollowed_;
    return {wanted_by_.data(), events.size()};
  }

  /// Events have gone to everyone, as it had no filters yet.
  void note_bypass() { was_bypassed_ = true; }
  /// It has its filters now, but knows nothing of the orders that these followed meanwhile.
  void end_bypass(Seats followers) {
    if (std::exchange(was_bypassed_, false)) unfollowed_ = unfollowed_ | followers;
  }

  /// For a new session.
  void forget() {
    selector_.forget();
    unfollowed_ = {};
    was_bypassed_ = false;
  }

 private:
  void deliver(std::span<const schemas::Event> /*burst*/,
               std::span<const matcher::Match> matches) override {
    for (const auto [event, target] : matches) wanted_by_[event].add(target / 2);
  }
  void withhold(matcher::TargetId target) override { unfollowed_.add(target / 2); }

  matcher::BurstReader reader_;
  matcher::Selector selector_;
  Seats unfollowed_;  ///< it could not follow their orders, so they get everything
  bool was_bypassed_ = false;
  std::array<Seats, matcher::kBurst> wanted_by_;
};

}  // namespace penstock::dataplane
