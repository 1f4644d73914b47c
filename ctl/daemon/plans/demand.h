#pragma once

#include "ctl/daemon/inventory/inventory.h"
#include "plant/demand.h"

namespace penstock::ctl {

/// Whether the channel's publishers are ever told to hold events back.
bool is_on_demand(const plant::Channel& channel, const Inventory& inventory);

/// What the appliance wants of a channel's publishers. It has no direct subscribers yet.
plant::Demand demand_on(const plant::Channel& channel, const Inventory& inventory);
/// The same, if it wants every event.
plant::Demand demand_for_all(const plant::Channel& channel, const Inventory& inventory);

/// These channels, and all that they come from. Passes over a name that none has.
std::set<std::string> with_all_sources(std::vector<std::string> names, const Inventory& inventory);

}  // namespace penstock::ctl
