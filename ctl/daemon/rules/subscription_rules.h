#pragma once

#include <string>
#include <vector>

#include "ctl/daemon/rules/rules.h"

namespace penstock::ctl {

/// Checks all but the spelling of the name, because leases have names that users cannot take.
Result<> check_new_subscription(const plant::Subscription& subscription, const Inventory& inventory,
                                const Site& site);

// The parts of that.
Result<> check_name_is_free(const plant::Subscription& subscription, const Inventory& inventory);
Result<> check_room_for(std::size_t subscriptions, const Inventory& inventory);
Result<> check_stream(const plant::Subscription& subscription, const Inventory& inventory,
                      const Site& site);

/// What is allowed about a subscription, but seldom meant.
std::vector<std::string> warnings_about(const plant::Subscription& subscription,
                                        const Inventory& inventory);

/// Checks the filter, and the options that give it its meaning, against the channel's schema.
Result<> check_filter(const plant::Subscription& subscription, const Inventory& inventory);

}  // namespace penstock::ctl
