#pragma once

#include <memory>

#include "base/result.h"
#include "config/config.h"
#include "nic/ethernet/device.h"

struct rte_mempool;

namespace penstock::nic {

class RingPeer;

/// Finds or creates a port's DPDK device, and starts it. It receives into `pool`.
/// `peer` is for the `ring` driver alone. Both must outlive the device.
Result<std::unique_ptr<Device>> open_device(const config::Port& settings, rte_mempool* pool,
                                            const RingPeer* peer);

}  // namespace penstock::nic
