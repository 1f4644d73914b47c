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
  /// From the clock's nanoseconds on, so that they also rise across a restart.
  Stamps stamps = std::chrono::system_clock::now().time_since_epoch() / Duration{1};
  bool journals_have_threads = false;  ///< or else the updater's owner steps them
  std::vector<std::unique_ptr<Worker>> workers;
};

}  // namespace penstock::dataplane
