#pragma once

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"
#include "ctl/daemon/state/registry.h"

namespace penstock::ctl {

/// Reads the registry, and normalises it for the ports that are configured now.
Result<Inventory> load_inventory(Registry& registry, const Site& site);

}  // namespace penstock::ctl
