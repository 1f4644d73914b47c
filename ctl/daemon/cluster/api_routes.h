#pragma once

#include <span>

#include "ctl/daemon/api/route.h"

namespace penstock::ctl {

/// Those that show a cluster, and change its topology.
std::span<const Route> cluster_routes();

}  // namespace penstock::ctl
