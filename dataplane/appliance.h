#pragma once

#include <memory>

#include "base/result.h"
#include "config/config.h"
#include "plant/link/service.h"

namespace penstock::nic {
class Network;
}

namespace penstock::dataplane {

/// Starts DPDK, the ports, and a thread for each worker. The caller's thread is the updater, and is
/// moved off the workers' cores. Destroying the result flushes and stops the workers.
Result<std::unique_ptr<plant::Service>> start(const config::Config& config);

/// The same, on ports that are already open.
Result<std::unique_ptr<plant::Service>> start(const config::Config& config,
                                              std::unique_ptr<nic::Network> network);

}  // namespace penstock::dataplane
