#pragma once

#include <memory>
#include <span>

#include "config/config.h"
#include "nic/ethernet/device.h"
#include "nic/port.h"

namespace penstock::nic {

/// A port that speaks Ethernet, IPv4 and UDP itself. `pools` has an entry for each worker, and
/// must outlive the port.
std::unique_ptr<Port> make_ethernet_port(const config::Port& settings,
                                         std::unique_ptr<Device> device, std::span<Pools> pools);

}  // namespace penstock::nic
