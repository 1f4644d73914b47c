#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "matcher/index/key_reader.h"

namespace penstock::matcher {

/// A burst, with the keys that have been read of it.
struct ReadBurst {
  const Burst& burst;
  const KeyReader& reader;
  BurstKeys keys;
  const std::uint64_t* found;

  /// A bit for each lane that the event has.
  [[nodiscard]] std::uint64_t present(std::size_t event) const {
    return reader.present(burst.events[event], found[event]);
  }

  [[nodiscard]] std::optional<Key> key_of(ColumnId id, std::size_t event) const {
    const auto& [column, lane] = reader.columns()[id];
    if (lane == kSpareLane) return reader.key_of(column, burst, event);
    return (present(event) >> lane & 1) != 0 ? std::optional{keys.of(event)[lane]} : std::nullopt;
  }
};

}  // namespace penstock::matcher
