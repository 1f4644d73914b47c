#include <algorithm>

#include "base/udp_socket.h"
#include "ctl/penctl/doctor/checks.h"

namespace penstock::doctor {
namespace {

using config::Driver;

Finding judge_link(const config::Port& port, const Interface& interface) {
  const std::string& name = interface.name;
  if (!interface.is_up && port.driver == Driver::kPci) {
    return {Verdict::kUnknown, name + " is down, which hides its link",
            fmt::format("to see it: ip link set {} up", name)};
  }
  if (!interface.is_up) {
    return {Verdict::kFailure, name + " is down", fmt::format("ip link set {} up", name)};
  }
  if (!interface.has_carrier) {
    return {Verdict::kFailure, name + " has no carrier",
            "check the cable, the transceiver and the switch's port"};
  }
  // A lone address has no route, so this is no proof that it has none.
  if (port.driver == Driver::kUdp && !port.interface.empty() && port.address.is_any() &&
      interface.networks.empty() && name != "lo") {
    return {Verdict::kWarning, name + " seems to have no IPv4 address",
            "give it one, or set interface to the bond or VLAN that has it"};
  }
  if (!interface.megabits) return {Verdict::kOk, name + " is up"};
  return {Verdict::kOk, fmt::format("{} is up at {} Mb/s", name, *interface.megabits)};
}

Finding judge_mtu(const config::Port& port, const Interface& interface) {
  const std::string detail = fmt::format("port '{}' has {}, and {} carries {}", port.name, port.mtu,
                                         interface.name, interface.mtu);
  if (port.mtu <= interface.mtu) return {Verdict::kOk, detail};
  return {Verdict::kFailure, detail,
          fmt::format("ip link set {} mtu {}, or set mtu = {} in [[port]]", interface.name,
                      port.mtu, interface.mtu)};
}

Finding judge_buffer(std::string_view setting, std::optional<std::uint64_t> limit) {
  const std::string fix = fmt::format(
      "echo {}={} >> /etc/sysctl.d/60-penstock.conf && sysctl --system", setting, kSocketBuffer);
  if (!limit) return {Verdict::kUnknown, fmt::format("{} cannot be read", setting), fix};
  const std::string detail = fmt::format("{} is {}", setting, *limit);
  if (*limit >= kSocketBuffer) return {Verdict::kOk, detail};
  return {Verdict::kWarning, detail + ", so a burst may overflow a socket", fix};
}

}  // namespace

Findings check_links(const Server& server, const config::Config& config) {
  Findings findings;
  for (const config::Port& port : config.ports) {
    if (const Interface* interface = server.interface_of(port)) {
      findings.push_back(judge_link(port, *interface));
    } else if (server.device_at(port.device) != nullptr) {
      findings.push_back({Verdict::kUnknown,
                          fmt::format("the kernel cannot see the link of {}", port.device),
                          "once it runs, see that rx_packets grows in `penctl stats`"});
    } else if (!port.interface.empty()) {
      findings.push_back({Verdict::kFailure,
                          fmt::format("port '{}': there is no {}", port.name, port.interface),
                          "set interface to one of those that `ip link` lists"});
    } else if (port.driver == Driver::kUdp) {
      // A lone address has no route of its own, so this is no proof that it is missing.
      findings.push_back({Verdict::kUnknown,
                          fmt::format("port '{}': no interface is on the network of {}", port.name,
                                      to_string(port.address)),
                          "see that `ip address` lists it, and set interface in [[port]]"});
    }
  }
  return findings;
}

Findings check_mtus(const Server& server, const config::Config& config) {
  Findings findings;
  for (const config::Port& port : config.ports) {
    if (port.driver == Driver::kPci) {
      findings.push_back(
          {Verdict::kOk, fmt::format("port '{}' sets its NIC to {}, which the switch "
                                     "must carry too",
                                     port.name, port.mtu)});
    } else if (const Interface* interface = server.interface_of(port)) {
      findings.push_back(judge_mtu(port, *interface));
    }
  }
  return findings;
}

Findings check_socket_buffers(const Server& server, const config::Config& config) {
  if (std::ranges::count(config.ports, Driver::kUdp, &config::Port::driver) == 0) return {};
  return {judge_buffer("net.core.rmem_max", server.rmem_max),
          judge_buffer("net.core.wmem_max", server.wmem_max)};
}

}  // namespace penstock::doctor
