#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/refusal.h"

/// What users' entitlements allow. These functions change nothing but their arguments.
namespace penstock::ctl {

/// Returns any warnings.
Result<std::vector<std::string>> check_user(const plant::User& user, const Inventory& inventory);

/// Checks all but the destination of a subscription that has an owner, and forces the owner's
/// filter on it.
Outcome<> entitle(plant::Subscription& subscription, const Inventory& inventory);
/// The rest, once it has its destination.
Outcome<> check_destination(const plant::Subscription& subscription, const Inventory& inventory);
Outcome<> check_quota(const plant::Subscription& added, const Inventory& inventory);

/// Such a filter passes all of a key's events, or none.
bool reads_only_keys(const schemas::Schema& schema, const std::string& filter);

/// Gives a channel the passes that it should have. The first is the operator's, and stays.
void settle_passes(plant::Channel& channel, const plant::Roster& roster);

/// The change that brings subscriptions and passes in line with the roster.
plant::Change plan_enforcement(
    const Inventory& inventory,
    const std::function<bool(const plant::Subscription&)>& is_catching_up);

}  // namespace penstock::ctl
