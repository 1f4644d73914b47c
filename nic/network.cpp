#include "nic/network.h"

#include "nic/drivers/drivers.h"
#include "nic/ethernet/ethernet_port.h"
#include "nic/kernel/udp_port.h"
#include "nic/numa.h"
#include "nic/ring_peer.h"
#include "nic/sizing.h"

namespace penstock::nic {

Network::Network() = default;
Network::~Network() = default;

Result<std::unique_ptr<Network>> Network::open(const config::Config& config) {
  TRY(start_dpdk(config));
  auto network = std::make_unique<Network>();
  for (unsigned worker = 0; worker < config.dataplane.workers; ++worker) {
    TRY_ASSIGN(network->pools_.emplace_back(),
               Pools::make(send_pool_shape(config), node_of_worker(config.dataplane, worker)));
  }
  for (const config::Port& settings : config.ports) {
    Result<std::unique_ptr<Port>> port = network->open_port(settings);
    if (!port) return fail("port '{}': {}", settings.name, port.error().message);
    network->ports_.push_back(std::move(*port));
  }
  return network;
}

Result<std::unique_ptr<Network>> Network::around(const config::Config& config,
                                                 std::unique_ptr<Device> device) {
  auto network = std::make_unique<Network>();
  TRY_ASSIGN(network->pools_.emplace_back(), Pools::make(send_pool_shape(config)));
  TRY_ASSIGN(network->ports_.emplace_back(),
             Result<std::unique_ptr<Port>>{
                 make_ethernet_port(config.ports.front(), std::move(device), network->pools_)});
  return network;
}

void Network::check_links() {
  for (const std::unique_ptr<Port>& port : ports_) port->check_link();
}

Result<std::unique_ptr<Port>> Network::open_port(const config::Port& settings) {
  const unsigned workers = pools_.size();
  TRY_ASSIGN(receive_pools_.emplace_back(),
             make_mempool(receive_pool_shape(settings, workers), node_of_port(settings)));
  rte_mempool* pool = receive_pools_.back().get();
  std::unique_ptr<RingPeer>& peer = ring_peers_.emplace_back();

  if (settings.driver == config::Driver::kUdp) return open_udp_port(settings, workers, pool);
  if (settings.driver == config::Driver::kRing) {
    peer = std::make_unique<RingPeer>(settings.queues, pool);
  }
  TRY_ASSIGN(std::unique_ptr<Device> device, open_device(settings, pool, peer.get()));
  return make_ethernet_port(settings, std::move(device), pools_);
}

std::size_t Network::receive_buffers_in_use(std::size_t port) const {
  return port < receive_pools_.size() ? rte_mempool_in_use_count(receive_pools_[port].get()) : 0;
}

std::size_t Network::mbufs_in_use() const {
  std::size_t total = 0;
  for (const Pools& pools : pools_) total += pools.in_use();
  for (std::size_t port = 0; port < ports_.size(); ++port) total += receive_buffers_in_use(port);
  return total;
}

}  // namespace penstock::nic
