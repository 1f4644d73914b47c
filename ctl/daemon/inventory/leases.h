#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "ctl/daemon/inventory/inventory.h"

/// A lease is a subscription that is never stored, and ends unless its client renews it.
namespace penstock::ctl {

inline constexpr std::size_t kMaxLeases = 4096;
inline constexpr Duration kLeaseTerm = std::chrono::seconds{5};

/// No name that a user may choose has a colon.
inline constexpr std::string_view kLeasePrefix = "lease:";

inline std::string lease_name(std::string_view id) { return std::string{kLeasePrefix}.append(id); }
inline bool is_lease(std::string_view subscription) {
  return subscription.starts_with(kLeasePrefix);
}

/// Neither a lease nor a user's own.
inline bool belongs_to_plant(const plant::Subscription& subscription) {
  return subscription.owner.empty() && !is_lease(subscription.name);
}

/// Of a sorted set or map of subscriptions' names.
template <typename Names>
std::size_t count_leases_in(const Names& names) {
  static_assert(kLeasePrefix.back() + 1 == ';');
  return std::distance(names.lower_bound(lease_name("")), names.lower_bound("lease;"));
}

inline std::size_t count_leases(const Inventory& inventory) {
  return count_leases_in(inventory.subscriptions());
}

}  // namespace penstock::ctl
