#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "matcher/language/key.h"

namespace penstock::matcher {

/// Events are matched this many at a time, so that their cache misses overlap.
inline constexpr std::size_t kBurst = 256;

/// What the channel remembered of one `Recall`, at one event.
using Recollection = std::optional<Key>;

/// Events in their order, with all that filters may ask of the channel's past. Owns nothing.
struct Burst {
  std::span<const schemas::Event> events;
  const Recollection* recollections = nullptr;
  std::size_t recalls = 0;  ///< how many each event has

  [[nodiscard]] const Recollection* recollections_of(std::size_t event) const {
    return recollections + event * recalls;
  }
};

/// Who an event goes to: a stream in a worker, or a count in `scan`. Small and dense.
using TargetId = std::uint32_t;

struct Match {
  std::uint32_t event = 0;  ///< a position in the burst
  TargetId target = 0;
};

}  // namespace penstock::matcher
