#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "matcher/trie/leaf.h"

namespace penstock::matcher {

/// An event that has reached a leaf.
struct Visit {
  const Leaf* leaf = nullptr;
  std::size_t event = 0;
};

/// The sieve starts to load a leaf this many visits early. It reads as many past the last, which
/// must exist but may be stale.
inline constexpr std::size_t kVisitsAhead = 24;

/// The rows of one block that an event may pass, a bit for each.
struct Sieved {
  const Visit* visit = nullptr;
  std::uint32_t block = 0;
  std::uint32_t mask = 0;
};

/// Passes visits through their leaves' sieves, in order, with the widest vectors that this
/// processor has. Gathers what gets through in `room`, and calls `take` whenever that is full, and
/// at the end.
void sieve(std::span<const Visit> visits, BurstKeys keys, std::span<Sieved> room,
           absl::FunctionRef<void(std::span<const Sieved>)> take);

}  // namespace penstock::matcher
