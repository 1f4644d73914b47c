#include "ctl/penctl/doctor/draft.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cctype>

namespace penstock::doctor {
namespace {

using Nics = std::vector<const PciDevice*>;

/// Where a port would be.
struct Attachment {
  const PciDevice* nic = nullptr;
  const Interface* interface = nullptr;  ///< null on DPDK
};

/// Each may spin, so more are for the operator to ask for.
constexpr std::size_t kMostIsolatedWorkers = 4;
constexpr std::size_t kMostOtherWorkers = 2;

/// Linux allows quotes and control characters in an interface's name.
bool is_plain(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view{"_-.:"}.find(letter) != std::string::npos;
  });
}

Result<Nics> named_nics(const Server& server, std::span<const std::string> addresses) {
  if (addresses.size() > config::kMaxPorts) {
    return fail("there can be at most {} ports", config::kMaxPorts);
  }
  Nics nics;
  for (const std::string& address : addresses) {
    const PciDevice* nic = server.device_at(address);
    if (nic == nullptr) nic = server.device_at("0000:" + address);
    if (nic == nullptr || !nic->is_nic) {
      return fail("there is no NIC at '{}'; `penctl doctor --draft` lists them", address);
    }
    if (std::ranges::count(nics, nic) != 0) return fail("--nic names {} twice", nic->address);
    nics.push_back(nic);
  }
  return nics;
}

Nics nics_given_to_dpdk(const Server& server) {
  Nics nics;
  for (const PciDevice& device : server.devices) {
    if (device.is_nic && (device.has_vfio() || device.has_uio())) nics.push_back(&device);
  }
  return nics;
}

/// The one with the default route is for managing the server, unless it is the only one.
std::vector<Attachment> interfaces_in_use(const Server& server) {
  std::vector<Attachment> for_data;
  std::vector<Attachment> for_management;
  for (const Interface& each : server.interfaces) {
    if (!each.has_carrier || each.networks.empty() || !is_plain(each.name)) continue;
    const auto nic =
        std::ranges::find_first_of(server.devices, each.stack, {}, &PciDevice::interface);
    if (nic == server.devices.end()) continue;
    (each.has_default_route ? for_management : for_data).push_back({&*nic, &each});
  }
  return for_data.empty() ? for_management : for_data;
}

/// One thread of each of the best cores near the first NIC. Core 0 is left to the kernel.
Cores cores_for(const Server& server, std::span<const Attachment> ports) {
  Cores near = server.online;
  const std::optional<std::uint64_t> node = ports.empty() ? std::nullopt : ports.front().nic->node;
  if (node && server.nodes.contains(*node)) near = server.nodes.at(*node).cores;
  std::erase_if(near, [&](unsigned core) {
    return core >= CPU_SETSIZE || !server.online.contains(core) ||
           server.threads.at(core).contains(0);
  });
  const Cores isolated = without(near, without(near, server.isolated));
  const std::size_t most = isolated.empty() ? kMostOtherWorkers : kMostIsolatedWorkers;
  Cores chosen;
  for (const unsigned core : isolated.empty() ? near : isolated) {
    const Cores& threads = server.threads.at(core);
    if (chosen.size() < most && without(threads, chosen) == threads) chosen.insert(core);
  }
  return chosen;
}

std::string inventory_of(const Server& server) {
  std::string text;
  for (const PciDevice& nic : server.devices) {
    if (!nic.is_nic) continue;
    text += fmt::format("#   {}  {}", nic.address, nic.driver.empty() ? "unbound" : nic.driver);
    if (nic.node) text += fmt::format(", node {}", *nic.node);
    const Interface* interface = server.interface_named(nic.interface);
    if (interface != nullptr && is_plain(interface->name)) {
      text += fmt::format(", {}{}{}", interface->name, interface->has_carrier ? "" : ", no link",
                          interface->has_default_route ? ", default route" : "");
    }
    text += '\n';
  }
  return text.empty() ? "# This server has no NIC on PCI.\n" : "# This server's NICs:\n" + text;
}

std::string pci_port(const PciDevice& nic, std::size_t number) {
  return fmt::format(
      "driver = \"pci\"\ndevice = \"{}\"\n"
      "address = \"192.0.2.{}/24\"  # change this to a free address on the NIC's network\n",
      nic.address, number);
}

}  // namespace

Result<std::string> draft(const Server& server, std::span<const std::string> addresses) {
  TRY_ASSIGN(Nics nics, named_nics(server, addresses));
  if (nics.empty()) nics = nics_given_to_dpdk(server);
  std::vector<Attachment> ports(nics.size());
  std::ranges::transform(nics, ports.begin(), [](const PciDevice* nic) { return Attachment{nic}; });
  if (ports.empty()) ports = interfaces_in_use(server);
  ports.resize(std::min<std::size_t>(ports.size(), config::kMaxPorts));

  const Cores cores = cores_for(server, ports);
  std::string text = fmt::format("version = {}\n\n[dataplane]\nworkers = {}\n", config::kVersion,
                                 std::max<std::size_t>(cores.size(), 1));
  if (!cores.empty()) text += fmt::format("cores = [{}]\n", fmt::join(cores, ", "));
  for (std::size_t i = 0; i < ports.size(); ++i) {
    text += fmt::format("\n[[port]]\nname = \"port{}\"\n", i + 1);
    if (ports[i].interface == nullptr) {
      text += pci_port(*ports[i].nic, i + 1);
    } else {
      const Interface& interface = *ports[i].interface;
      text += fmt::format("driver = \"udp\"\ninterface = \"{}\"\n", interface.name);
      const config::Port usual;
      if (interface.mtu < usual.mtu) text += fmt::format("mtu = {}\n", interface.mtu);
    }
  }
  if (ports.empty()) text += "\n[[port]]\ndriver = \"udp\"\naddress = \"127.0.0.1\"\n";

  // Virtual functions can make the list longer than a configuration may be.
  std::string inventory = inventory_of(server);
  inventory.resize(inventory.rfind('\n', config::kMaxFileSize / 2) + 1);
  return inventory + "\n" + text;
}

}  // namespace penstock::doctor
