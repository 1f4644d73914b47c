#pragma once

#include "ctl/daemon/cluster/cluster.h"

namespace penstock::ctl::cluster {

/// The whole cluster, as the API shows it.
plant::Json show_cluster(Cluster& cluster);

}  // namespace penstock::ctl::cluster
