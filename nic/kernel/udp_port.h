#pragma once

#include <memory>

#include "base/result.h"
#include "config/config.h"
#include "nic/port.h"

namespace penstock::nic {

/// A port on the kernel's sockets. It receives into `pool`, which must outlive it.
Result<std::unique_ptr<Port>> open_udp_port(const config::Port& settings, unsigned workers,
                                            rte_mempool* pool);

}  // namespace penstock::nic
