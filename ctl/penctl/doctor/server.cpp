#include "ctl/penctl/doctor/server.h"

#include <arpa/inet.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "ctl/penctl/doctor/kernel_files.h"

namespace penstock::doctor {
namespace {

constexpr std::uint64_t kNetworkClass = 0x02;
constexpr std::uint64_t kMellanox = 0x15b3;

Hugepages hugepages_in(const KernelFiles& folder) {
  constexpr std::string_view kPrefix = "hugepages-";
  Hugepages total;
  for (const std::string& name : folder.names(kPrefix)) {
    const std::uint64_t size = leading_number(name.substr(kPrefix.size())).value_or(0) << 10;
    total.reserved += size * (folder / name).number("nr_hugepages").value_or(0);
    total.free += size * (folder / name).number("free_hugepages").value_or(0);
  }
  return total;
}

std::map<std::uint64_t, Node> nodes_in(const KernelFiles& folder) {
  constexpr std::string_view kPrefix = "node";
  std::map<std::uint64_t, Node> nodes;
  for (const std::string& name : folder.names(kPrefix)) {
    if (const auto number = leading_number(name.substr(kPrefix.size()))) {
      nodes[*number] = {parse_cores((folder / name).text("cpulist")),
                        hugepages_in(folder / name / "hugepages")};
    }
  }
  return nodes;
}

std::string interface_in(const KernelFiles& device) {
  // A virtio NIC has its interface one level down.
  const std::vector<std::string> virtio = device.names("virtio");
  const auto names = ((virtio.empty() ? device : device / virtio.front()) / "net").names();
  return names.empty() ? "" : names.front();
}

std::vector<PciDevice> devices_in(const KernelFiles& folder) {
  std::vector<PciDevice> devices;
  for (const std::string& address : folder.names()) {
    const KernelFiles files = folder / address;
    devices.push_back({.address = address,
                       .is_nic = files.number("class").value_or(0) >> 16 == kNetworkClass,
                       .is_mellanox = files.number("vendor") == kMellanox,
                       .driver = files.target("driver"),
                       .iommu_group = files.target("iommu_group"),
                       .is_unprotected = files.text("iommu_group/name") == "vfio-noiommu",
                       .node = files.number("numa_node"),
                       .interface = interface_in(files)});
  }
  return devices;
}

std::vector<std::string> stack_under(const std::string& top, const KernelFiles& folder) {
  constexpr std::string_view kLower = "lower_";
  std::vector<std::string> stack{top};
  for (std::size_t next = 0; next < stack.size(); ++next) {
    for (const std::string& link : (folder / stack[next]).names(kLower)) {
      std::string lower = link.substr(kLower.size());
      if (std::ranges::count(stack, lower) == 0) stack.push_back(std::move(lower));
    }
  }
  return stack;
}

std::vector<Interface> interfaces_in(const KernelFiles& folder) {
  std::vector<Interface> interfaces;
  for (const std::string& name : folder.names()) {
    const KernelFiles files = folder / name;
    interfaces.push_back({.name = name,
                          .is_up = (files.number("flags").value_or(0) & IFF_UP) != 0,
                          .has_carrier = files.number("carrier") == 1,
                          .mtu = files.number("mtu").value_or(0),
                          .megabits = files.number("speed"),
                          .stack = stack_under(name, folder)});
  }
  return interfaces;
}

/// `table` is /proc/net/route.
void add_routes(const std::string& table, std::vector<Interface>& interfaces) {
  std::istringstream lines{table};
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    std::string unused;
    std::uint32_t to = 0;
    std::uint32_t gateway = 0;
    std::uint32_t mask = 0;
    std::istringstream row{line};
    row >> std::hex >> name >> to >> gateway >> unused >> unused >> unused >> unused >> mask;
    const auto interface = std::ranges::find(interfaces, name, &Interface::name);
    if (!row || interface == interfaces.end()) continue;
    if (mask == 0) {
      interface->has_default_route = true;
    } else if (gateway == 0) {
      interface->networks.push_back({{ntohl(to)}, static_cast<unsigned>(std::popcount(mask))});
    }
  }
}

/// A bond, bridge or VLAN lends its default route to what it lies on, however many lie between.
void pass_default_routes_down(std::vector<Interface>& interfaces) {
  for (const Interface& upper : interfaces) {
    for (Interface& lower : interfaces) {
      if (upper.has_default_route && std::ranges::count(upper.stack, lower.name) != 0)
        lower.has_default_route = true;
    }
  }
}

template <typename T, typename Test>
const T* first_that(const std::vector<T>& all, Test test) {
  const auto found = std::ranges::find_if(all, test);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

const PciDevice* Server::device_at(std::string_view address) const {
  return first_that(devices, [&](const PciDevice& each) { return each.address == address; });
}

const PciDevice* Server::device_of(const config::Port& port) const {
  if (port.driver == config::Driver::kPci) return device_at(port.device);
  const Interface* interface = interface_of(port);
  if (interface == nullptr) return nullptr;
  return first_that(devices, [&](const auto& each) { return each.interface == interface->name; });
}

const Interface* Server::interface_named(std::string_view name) const {
  return first_that(interfaces, [&](const Interface& each) { return each.name == name; });
}

const Interface* Server::interface_of(const config::Port& port) const {
  if (port.driver == config::Driver::kPci) {
    const PciDevice* device = device_at(port.device);
    return device == nullptr ? nullptr : interface_named(device->interface);
  }
  if (port.driver != config::Driver::kUdp || !port.interface.empty()) {
    return interface_named(port.interface);
  }
  if (port.address.is_loopback()) return interface_named("lo");
  return first_that(interfaces, [&](const Interface& each) {
    return std::ranges::any_of(each.networks, [&](Subnet it) { return it.contains(port.address); });
  });
}

Result<Server> survey(const std::filesystem::path& root) {
  const KernelFiles sys{root / "sys"};
  const KernelFiles proc{root / "proc"};
  const KernelFiles cpus = sys / "devices/system/cpu";
  Server server{
      .online = parse_cores(cpus.text("online")),
      .isolated = parse_cores(cpus.text("isolated")),
      .tickless = parse_cores(cpus.text("nohz_full")),
      .is_intel = proc.text("cpuinfo").find("GenuineIntel") != std::string::npos,
      .hugepages = hugepages_in(sys / "kernel/mm/hugepages"),
      .refuses_transparent_hugepages =
          sys.text("kernel/mm/transparent_hugepage/enabled").find("[never]") != std::string::npos,
      .nodes = nodes_in(sys / "devices/system/node"),
      .devices = devices_in(sys / "bus/pci/devices"),
      .interfaces = interfaces_in(sys / "class/net"),
      .rmem_max = proc.number("sys/net/core/rmem_max"),
      .wmem_max = proc.number("sys/net/core/wmem_max")};
  if (server.online.empty()) {
    return fail("{} lists no cores; is sysfs mounted there?",
                (root / "sys/devices/system/cpu/online").string());
  }
  for (const unsigned core : server.online) {
    Cores& threads = server.threads[core];
    threads = parse_cores(cpus.text(fmt::format("cpu{}/topology/thread_siblings_list", core)));
    threads.insert(core);
  }
  add_routes(proc.text("net/route"), server.interfaces);
  pass_default_routes_down(server.interfaces);
  return server;
}

}  // namespace penstock::doctor
