#pragma once

#include <cstdint>
#include <memory>

#include "nic/ethernet/device.h"

namespace penstock::nic {

struct Flow {
  Endpoint destination;
  bool tagged = false;
};

/// Has a NIC put a flow's packets in one queue. Null if it cannot.
std::unique_ptr<SteeringRule> make_flow_rule(std::uint16_t device, Flow flow, unsigned queue);

}  // namespace penstock::nic
