#pragma once

#include <array>

#include "matcher/burst.h"
#include "wire/native/packet.h"

namespace penstock::dataplane {

/// What the tracked streams of a cluster's channel tell their subscribers.
struct Itinerary {
  using Whereabouts = wire::native::Whereabouts;

  [[nodiscard]] Whereabouts& of(const schemas::Event& event) { return events[&event - burst]; }

  Whereabouts next;                       ///< the streams have had all before it
  const schemas::Event* burst = nullptr;  ///< where the channel gathers its events
  std::array<Whereabouts, matcher::kBurst> events;
};

}  // namespace penstock::dataplane
