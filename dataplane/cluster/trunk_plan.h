#pragma once

#include <array>
#include <cstdint>

#include "base/patch.h"
#include "nic/port.h"
#include "plant/cluster.h"
#include "wire/cluster/seats.h"

namespace penstock::dataplane {

using plant::Seat;
using wire::cluster::Seats;

/// What the updater publishes of a channel's part in a cluster.
struct TrunkPlan {
  plant::Route route;
  std::array<const nic::Route*, Seats::kCount> ways{};  ///< to each appliance, or null
  std::uint64_t term = 0;                               ///< in which it may lead; 0 for none
  bool is_reliable = true;
  std::uint64_t interests = 0;  ///< the revision of those in the sieve; 0 while it has none
  Seats followers;              ///< those whose interests follow orders
  // For the sieve.
  Patch reader_patch;
  Patch index_patch;
};

}  // namespace penstock::dataplane
