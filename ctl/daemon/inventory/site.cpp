#include "ctl/daemon/inventory/site.h"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <bit>
#include <memory>

namespace penstock::ctl {
namespace {

/// Networks of one or two addresses have no broadcast address.
constexpr unsigned kLongestBroadcastPrefix = 30;

void add_network(Site& site, Ipv4 address, unsigned prefix_length) {
  site.own_addresses.insert(address);
  if (prefix_length > kLongestBroadcastPrefix) return;
  site.broadcast_addresses.insert(Ipv4{address.value | ~std::uint32_t{0} >> prefix_length});
}

std::uint32_t bits_of(const sockaddr* address) {
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr);
}

}  // namespace

std::vector<KernelAddress> kernel_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{first, freeifaddrs};
  std::vector<KernelAddress> found;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
    found.push_back({each->ifa_name, Ipv4{bits_of(each->ifa_addr)},
                     static_cast<unsigned>(std::popcount(bits_of(each->ifa_netmask)))});
  }
  return found;
}

Site with_kernel_networks(Site site) {
  for (const KernelAddress& each : kernel_addresses())
    add_network(site, each.address, each.prefix_length);
  return site;
}

Site survey_site(const config::Config& config) {
  // A socket keeps an address that its interface has lost, so those of the start are kept.
  Site site = with_kernel_networks({.workers = config.dataplane.workers,
                                    .groups = config.groups,
                                    .has_users = config.api.has_value()});
  for (const config::Port& port : config.ports) {
    site.ports.push_back(port.name);
    if (port.driver != config::Driver::kUdp) add_network(site, port.address, port.prefix_length);
  }
  return site;
}

}  // namespace penstock::ctl
