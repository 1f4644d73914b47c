#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "matcher/index/key.h"

namespace penstock::matcher {

/// Events are matched this many at a time, so that their cache misses overlap.
inline constexpr std::size_t kBurst = 256;

/// An index reads at most this many columns ahead. It tests any others one event at a time.
inline constexpr std::size_t kMaxColumns = 63;
/// A position among an index's columns.
using ColumnId = std::uint8_t;
/// The id of a column that every event has, for tests that are not in use.
inline constexpr ColumnId kSpareColumn = kMaxColumns;

/// Columns are read and sieved four at a time, since four keys fill a 256-bit vector.
inline constexpr std::size_t kQuad = 4;
struct alignas(kQuad * sizeof(Key)) Quad : std::array<Key, kQuad> {};

/// The keys of a burst's events, read once for all the filters. A missing field's is 0.
/// Each event has only as many as there are columns, which usually makes one cache line.
struct BurstKeys {
  using Storage = std::array<Quad, kBurst*(kMaxColumns + 1) / kQuad>;

  Key* first = nullptr;
  std::size_t stride = 0;

  [[nodiscard]] Key* of(std::size_t event) const { return first + event * stride; }
};

/// Who an event goes to: a stream in a worker, or a count in `scan`. Small and dense.
using TargetId = std::uint32_t;

struct Match {
  std::uint32_t event = 0;  ///< a position in the burst
  TargetId target = 0;
};

}  // namespace penstock::matcher
