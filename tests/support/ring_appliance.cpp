#include "tests/support/ring_appliance.h"

namespace penstock::support {

config::Config ring_config() {
  return {.ports = {{.driver = config::Driver::kRing, .address = {0xC0000201}}}};
}

std::unique_ptr<nic::Network> open_network(const config::Config& config) {
  config::Config largest = ring_config();
  largest.dataplane.workers = 8;
  must(nic::start_dpdk(largest));
  return must(nic::Network::open(config));
}

plant::Channel itch_channel(std::string name, Endpoint line) {
  return {.name = std::move(name), .schema = "itch50", .listen = {line}};
}

RingAppliance::RingAppliance(const config::Config& config, std::unique_ptr<nic::Network> network)
    : site{config, std::move(network)}, updater{site, [this] { step(); }} {}

RingAppliance::~RingAppliance() { updater.remove_all(); }

bool RingAppliance::step() {
  bool was_busy = false;
  for (const auto& worker : site.workers) was_busy |= worker->poll(now);
  return was_busy;
}

}  // namespace penstock::support
