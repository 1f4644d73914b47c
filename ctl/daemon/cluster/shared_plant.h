#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ctl/daemon/cluster/agreement/accord.h"
#include "ctl/daemon/inventory/inventory.h"

/// Schemas, channels and users, between an appliance's inventory and the accord.
namespace penstock::ctl::cluster {

/// Those that would have the accord say what the change does, and the rolls if there are any.
Result<std::vector<Etcd::Write>> writes_for(const plant::Change& change, const Inventory* rolls,
                                            const Accord& accord);

/// An inventory with nothing but the accord's schemas and roster.
Result<Inventory> rolls_of(const Accord& accord);

/// The standbys that a channel's home is to wait for.
using Awaited = std::function<std::vector<Seat>(const plant::Channel&)>;

/// The change that brings the inventory's channels in line with the accord, or a step nearer. It
/// adds a channel again if that must restart. `rolls` are the accord's.
plant::Change plan_adoption(const Accord& accord, const Member& self, const Inventory& inventory,
                            const Inventory& rolls, const Awaited& awaited);

}  // namespace penstock::ctl::cluster
