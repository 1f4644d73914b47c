#pragma once

#include <optional>

#include "client/files/sender.h"
#include "client/files/swarm/seed.h"

namespace penstock::client::files {

/// Decides when a sender has done its job, or has failed at it.
class Ending {
 public:
  /// Every subscriber has this long to answer the offer, however many were asked for.
  static constexpr Duration kTimeToGather = std::chrono::seconds{1};

  Ending(const Sender::Settings& settings, Instant offered_at)
      : settings_{settings}, offered_at_{offered_at}, lapsed_at_{offered_at} {}

  /// Nothing while it must go on.
  std::optional<Outcome<>> verdict(const Seed::Tally& tally,
                                   const std::map<std::string, Seed::Lapse>& lapses, Instant now);

 private:
  const Sender::Settings& settings_;
  Instant offered_at_;
  Instant lapsed_at_;
  std::size_t lapses_ = 0;
};

}  // namespace penstock::client::files
