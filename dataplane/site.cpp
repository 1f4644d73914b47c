#include "dataplane/site.h"

#include <algorithm>

// Asks jemalloc for transparent hugepages, as a large index spans more pages than a TLB holds.
extern "C" {
const char* malloc_conf = "thp:always";
}

namespace penstock::dataplane {

Site::Site(config::Config settings, std::unique_ptr<nic::Network> ports)
    : config{std::move(settings)}, network{std::move(ports)}, rcu{config.dataplane.workers} {
  std::vector<Subnet> networks(config.ports.size());
  for (std::size_t port = 0; port < networks.size(); ++port) {
    const nic::Capabilities own = network->port(port).capabilities();
    networks[port] = {own.address, own.prefix_length};
  }
  for (unsigned id = 0; id < config.dataplane.workers; ++id) {
    std::vector<nic::Queue*> queues;
    for (std::size_t port = 0; port < config.ports.size(); ++port) {
      queues.push_back(&network->port(port).queue(id));
    }
    workers.push_back(std::make_unique<Worker>(id, std::move(queues), network->pools(id),
                                               config.dataplane.max_delay,
                                               RepairPolicy{config.repairs, networks}, rcu));
  }
}

Result<std::size_t> Site::find_port(std::string_view name) const {
  if (name.empty()) return 0;
  const auto found = std::ranges::find(config.ports, name, &config::Port::name);
  if (found == config.ports.end()) return fail("the configuration has no port '{}'", name);
  return found - config.ports.begin();
}

}  // namespace penstock::dataplane
