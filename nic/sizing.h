#pragma once

#include <cstddef>

#include "base/endpoint.h"
#include "config/config.h"
#include "nic/mempool.h"

/// How much a port can hold at each stage, and the pools that follow from it.
namespace penstock::nic {

inline constexpr std::size_t kBurst = 32;
inline constexpr std::size_t kMaxListeners = 16'384;
/// Of those, the ones on multicast groups. IGMP must answer for them all within a second.
inline constexpr std::size_t kMaxGroupListeners = 1024;
/// Frames in each of a device's queues.
inline constexpr unsigned kDescriptors = 4096;
/// Packets on their way from one worker to another.
inline constexpr unsigned kHandOver = 2048;
/// The most packets that one worker keeps while the device is busy.
inline constexpr std::size_t kMaxBacklog = 4096;

inline constexpr std::size_t kMaxLinkHeader = 18;  ///< Ethernet, with a VLAN tag

PoolShape send_pool_shape(const config::Config& config);
PoolShape receive_pool_shape(const config::Port& port, unsigned workers);

/// The memory that DPDK needs for a configuration.
std::size_t memory_for(const config::Config& config);

}  // namespace penstock::nic
