#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "matcher/index/leaf.h"

namespace penstock::matcher {

/// An event that has reached a leaf.
struct Visit {
  const Leaf* leaf = nullptr;
  std::uint32_t event = 0;
  std::uint32_t next_block = 0;  ///< where the sieve goes on from
};

/// Rows that an event may pass: a bit for each of the 32 from `rows`.
struct Sieved {
  const Row* rows = nullptr;
  std::uint32_t mask = 0;
  std::uint32_t event = 0;
};

/// Passes visits through their leaves' sieves, in order, with the widest vectors that this
/// processor has. Stops when `found` is full, leaving the rest in `visits`. Returns how many it
/// found.
std::size_t sieve(std::span<Visit>& visits, const BurstKeys& keys, std::span<Sieved> found);

}  // namespace penstock::matcher
