#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "matcher/index/key.h"

namespace penstock::matcher {

/// Events are matched this many at a time, so that their cache misses overlap.
inline constexpr std::size_t kBurst = 64;

/// An index reads at most this many columns ahead. It tests any others one event at a time.
inline constexpr std::size_t kMaxColumns = 63;
/// A position among an index's columns.
using ColumnId = std::uint8_t;
/// The id of a column that every event has, for tests that are not in use.
inline constexpr ColumnId kSpareColumn = kMaxColumns;

/// The keys of a burst's events, read once for all the filters.
struct BurstKeys {
  std::array<std::array<Key, kBurst>, kMaxColumns + 1> of_column{};
  /// For each event, a bit for each column that it has.
  std::array<std::uint64_t, kBurst> present{};
};

/// Who an event goes to: a stream in a worker, or a count in `scan`. Small and dense.
using TargetId = std::uint32_t;

struct Match {
  std::uint32_t event = 0;  ///< a position in the burst
  TargetId target = 0;
};

}  // namespace penstock::matcher
