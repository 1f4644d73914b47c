#pragma once

#include <cstdint>

#include "wire/iextp.h"

namespace penstock::dataplane {

/// What streams and derived channels repeat of their feed. It comes with every step.
struct FeedState {
  wire::iextp::Header iex_header;  ///< of the latest packet
  bool is_live = true;
  std::uint64_t session = 0;  ///< a hash of what began it
  /// How many relinks there had been when the event came into the appliance. All that is derived
  /// from it has the same, so a relink cuts every path through the graph at one place.
  std::uint64_t epoch = 0;
  /// In the channel's journal, if it has one: of a step's first event, or else of the next.
  std::uint64_t position = 0;

  friend bool operator==(const FeedState& a, const FeedState& b) {
    return a.iex_header.send_time == b.iex_header.send_time && a.is_live == b.is_live &&
           a.session == b.session && a.epoch == b.epoch;
  }
};

}  // namespace penstock::dataplane
