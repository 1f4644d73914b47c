#pragma once

#include <string>

#include "base/result.h"
#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"

/// `--to auto`: subscriptions that want the same events of a channel share one multicast group.
namespace penstock::ctl {

/// The `share` of a subscription that has yet to be given its group.
inline constexpr std::string_view kWantsGroup = "auto";

/// The same for filters that differ only in spelling, or in the order of `and` and `or`.
Result<std::string> share_of(const plant::Subscription& subscription, const Inventory& inventory);

/// The group that already has the subscription's share, or else a free one. One that has just been
/// given up comes last, since somebody may still be listening to it.
Result<Endpoint> group_for(const plant::Subscription& subscription, const Inventory& inventory,
                           const Site& site);

/// Sets the share, and the group unless the subscription already has one to itself.
Result<> assign_group(plant::Subscription& subscription, const Inventory& inventory,
                      const Site& site);

}  // namespace penstock::ctl
