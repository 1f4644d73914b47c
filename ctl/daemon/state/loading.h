#pragma once

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"
#include "ctl/daemon/state/registry.h"

namespace penstock::ctl {

/// Reads the registry, and normalises it for the ports that are configured now.
Result<Inventory> load_inventory(Registry& registry, const Site& site);

/// What is stored for the first port does not name it. So another port may not take its place while
/// that is in use, though it may be renamed.
Result<> check_first_port(Registry& registry, const config::Config& former,
                          const config::Config& config, const std::filesystem::path& former_file);

}  // namespace penstock::ctl
