#pragma once

#include "ctl/daemon/cluster/agreement/accord.h"
#include "ctl/daemon/inventory/inventory.h"

/// What a channel of a cluster may be. These functions change nothing but their first argument.
namespace penstock::ctl::cluster {

/// Checks the channels that a change adds or revises, and gives them their homes, their numbers and
/// their routes here.
Result<> settle_spreads(plant::Change& change, const Inventory& inventory, const Member& self,
                        const Accord& accord);

}  // namespace penstock::ctl::cluster
