#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/endpoint.h"
#include "config/config.h"
#include "plant/plant.h"

namespace penstock::ctl {

/// What the rules know of the machine and its configuration.
struct Site {
  std::vector<std::string> ports;  ///< their names; never empty
  std::set<Ipv4> own_addresses;
  std::set<Ipv4> broadcast_addresses;
  unsigned workers = 1;
  config::Groups groups;
  bool has_users = false;  ///< the API is on TCP

  /// Spells the first port as empty, so that equal options compare equal.
  void normalise(std::string& via) const {
    if (via == ports.front()) via.clear();
  }

  void normalise(plant::Channel& channel) const {
    normalise(channel.via);
    normalise(channel.twin_via);
    if (channel.via_b) normalise(*channel.via_b);
    if (channel.via_b == channel.via) channel.via_b.reset();
  }

  [[nodiscard]] const std::string& port_named(const std::string& via) const {
    return via.empty() ? ports.front() : via;
  }

  [[nodiscard]] bool owns(Ipv4 address) const {
    return address.is_loopback() || own_addresses.contains(address);
  }
};

Site survey_site(const config::Config& config);

struct KernelAddress {
  std::string interface;
  Ipv4 address;
  unsigned prefix_length = 0;
};

std::vector<KernelAddress> kernel_addresses();

/// Adds the kernel's addresses as they are now, since an interface can gain one at any time.
Site with_kernel_networks(Site site);

}  // namespace penstock::ctl
