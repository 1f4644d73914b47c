#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "dataplane/worker.h"
#include "nic/network.h"

namespace penstock::dataplane {

/// The parts of a data plane that the configuration fixes, and that no change touches.
struct Site {
  Site(config::Config settings, std::unique_ptr<nic::Network> ports);

  /// The position of a port, named as channels and subscriptions name it.
  [[nodiscard]] Result<std::size_t> find_port(std::string_view name) const;

  config::Config config;
  std::unique_ptr<nic::Network> network;
  Rcu rcu;
  std::vector<std::unique_ptr<Worker>> workers;
};

}  // namespace penstock::dataplane
