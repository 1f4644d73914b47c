#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "matcher/burst.h"
#include "matcher/language/key_set.h"

namespace penstock::matcher {

/// A column's number in one index, which it keeps while any rule tests it.
using ColumnId = std::uint16_t;
inline constexpr std::size_t kMaxColumns = 4096;
inline constexpr ColumnId kNoColumn = 0xFFFF;

/// A position among the keys that are read ahead for every event. Columns that have none are read
/// only when a row needs them.
using Lane = std::uint8_t;
inline constexpr std::size_t kLanes = 63;
/// A lane that every event has, for tests that are not in use.
inline constexpr Lane kSpareLane = kLanes;

/// Lanes are read and sieved four at a time, since four keys fill a 256-bit vector.
inline constexpr std::size_t kQuad = 4;
struct alignas(kQuad * sizeof(Key)) Quad : std::array<Key, kQuad> {};

/// An index's columns at one moment.
struct Columns {
  struct Placed {
    Column column;
    Lane lane = kSpareLane;
  };

  const Placed& operator[](ColumnId id) const { return by_id[id]; }

  std::vector<Placed> by_id;
  std::vector<ColumnId> by_lane;  ///< `kNoColumn` for a lane that is free
};

/// The keys of a burst's events, read once for all the filters. A missing field's is 0.
/// Each event has only as many as there are lanes in use, which usually makes one cache line.
struct BurstKeys {
  using Storage = std::array<Quad, kBurst*(kLanes + 1) / kQuad>;

  Key* first = nullptr;
  std::size_t stride = 0;

  [[nodiscard]] Key* of(std::size_t event) const { return first + event * stride; }
};

}  // namespace penstock::matcher
