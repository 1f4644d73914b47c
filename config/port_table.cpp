#include <cctype>
#include <filesystem>

#include "base/number.h"
#include "config/tables.h"

namespace penstock::config {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 7> kDriverNames{"udp",   "pci",  "af_xdp", "af_packet",
                                                       "memif", "pcap", "ring"};
constexpr std::array<std::string_view, 2> kRoleNames{"server", "client"};

constexpr std::size_t kMaxName = 32;
constexpr std::size_t kMaxInterfaceName = 15;
constexpr std::size_t kMaxSocketPath = 107;
constexpr std::size_t kMaxFilePath = 1024;
constexpr unsigned kMinMtu = 576;
constexpr unsigned kMaxMtu = 9216;
constexpr unsigned kMaxXdpMtu = 3000;  // a frame and its bookkeeping must fit one page

using Drivers = unsigned;

constexpr Drivers set_of(std::same_as<Driver> auto... drivers) {
  return (0U | ... | (1U << static_cast<unsigned>(drivers)));
}

constexpr Drivers kNone = 0;
constexpr Drivers kAll = ~kNone;
constexpr Drivers kDpdk = ~set_of(Driver::kUdp);
constexpr Drivers kOnInterface = set_of(Driver::kAfXdp, Driver::kAfPacket);
constexpr Drivers kWithNeighbours = kOnInterface | set_of(Driver::kPci, Driver::kMemif);

Result<> read_name(const Value& value, Port& port) {
  TRY(value.read_text(port.name, kMaxName));
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (std::ranges::all_of(port.name, allowed)) return {};
  return value.refuse("name may hold only letters, digits, '_' and '-'");
}

// DPDK takes a device's settings as one string, and has no way to quote its separators.
Result<> read_argument(const Value& value, std::string& into, std::size_t max_length) {
  TRY(value.read_text(into, max_length));
  if (into.find_first_of(",[]") == std::string::npos) return {};
  return value.refuse("{} must not hold a comma or a square bracket", value.key);
}

Result<> read_device(const Value& value, Port& port) {
  constexpr std::string_view kShape = "0000:00:00.0";
  TRY(value.read_text(port.device, kMaxName));
  if (std::ranges::count(port.device, ':') == 1) port.device.insert(0, "0000:");
  for (char& letter : port.device) letter = static_cast<char>(std::tolower(letter));
  const auto fits = [](unsigned char letter, unsigned char shape) {
    return shape == '0' ? std::isxdigit(letter) != 0 : letter == shape;
  };
  if (std::ranges::equal(port.device, kShape, fits)) return {};
  return value.refuse("device must be a PCI address, as \"0000:3b:00.0\"");
}

Result<Ipv4> parse_host(const Value& value, std::string_view text) {
  if (value.kind != Value::Kind::kString) return value.refuse("{} must be in quotes", value.key);
  TRY_ASSIGN(const Ipv4 host, value.locate(parse_ipv4(text)));
  if (host.is_any() || host.value >> 28 >= 0xE) {
    return value.refuse("{} must be one host's address, and {} is not", value.key, text);
  }
  return host;
}

Result<> read_address(const Value& value, Port& port) {
  const std::string_view text = value.text;
  const std::size_t slash = text.find('/');
  TRY_ASSIGN(port.address, parse_host(value, text.substr(0, slash)));
  if (slash == std::string_view::npos) {
    if ((set_of(port.driver) & kWithNeighbours) == 0) return {};
    return value.refuse("address needs its network's prefix length, as \"{}/24\"", text);
  }
  port.prefix_length = number_in<unsigned>(text.substr(slash + 1)).value_or(0);
  if (port.prefix_length - 1 < 32) return {};
  return value.refuse("the prefix length after '/' must be from 1 to 32");
}

Result<> read_gateway(const Value& value, Port& port) {
  TRY_ASSIGN(port.gateway, parse_host(value, value.text));
  return {};
}

Result<> read_mtu(const Value& value, Port& port) {
  return value.read(port.mtu, kMinMtu, port.driver == Driver::kAfXdp ? kMaxXdpMtu : kMaxMtu);
}

struct PortKey {
  std::string_view name;
  Drivers applies_to;
  Drivers required_by;
  Result<> (*read)(const Value&, Port&);
};

// clang-format off
constexpr auto kPortKeys = std::to_array<PortKey>({
  {"name", kAll, kNone, read_name},
  {"driver", kAll, kNone,
   [](auto& v, auto& to) { return v.read_choice(to.driver, kDriverNames); }},
  {"interface", kOnInterface | set_of(Driver::kUdp), kOnInterface,
   [](auto& v, auto& to) { return read_argument(v, to.interface, kMaxInterfaceName); }},
  {"device", set_of(Driver::kPci), set_of(Driver::kPci), read_device},
  {"offloads", set_of(Driver::kPci), kNone, [](auto& v, auto& to) { return v.read(to.offloads); }},
  {"socket", set_of(Driver::kMemif), set_of(Driver::kMemif),
   [](auto& v, auto& to) { return read_argument(v, to.socket, kMaxSocketPath); }},
  {"role", set_of(Driver::kMemif), kNone,
   [](auto& v, auto& to) { return v.read_choice(to.role, kRoleNames); }},
  {"read", set_of(Driver::kPcap), kNone,
   [](auto& v, auto& to) { return read_argument(v, to.read, kMaxFilePath); }},
  {"write", set_of(Driver::kPcap), kNone,
   [](auto& v, auto& to) { return read_argument(v, to.write, kMaxFilePath); }},
  {"read_after", set_of(Driver::kPcap), kNone,
   [](auto& v, auto& to) { return v.read_duration(to.read_after, 1h); }},
  {"address", kAll, kWithNeighbours, read_address},
  {"gateway", kWithNeighbours, kNone, read_gateway},
  {"vlan", kDpdk, kNone,
   [](auto& v, auto& to) { return v.read(to.vlan.emplace(), 1, 4094); }},
  {"mtu", kAll, kNone, read_mtu},
  {"queues", kDpdk & ~set_of(Driver::kPcap), kNone,
   [](auto& v, auto& to) { return v.read(to.queues, 1, kMaxQueues); }},
  {"multicast_ttl", kAll, kNone,
   [](auto& v, auto& to) { return v.read(to.multicast_ttl, 1, 255); }},
  {"source_port", kDpdk, kNone,
   [](auto& v, auto& to) { return v.read(to.source_port, 1, 65535); }},
  {"igmp_version", kWithNeighbours, kNone,
   [](auto& v, auto& to) { return v.read(to.igmp_version, 2, 3); }},
});
// clang-format on

Result<> read_keys(const Value& table, Port& port) {
  // What the other keys mean depends on the driver, wherever it stands and however it is spelt.
  for (const Value& member : table.members) TRY(find_key(kPortKeys, member, "[[port]]"));
  if (const Value* driver = table.find("driver")) {
    TRY(driver->read_choice(port.driver, kDriverNames));
  }
  for (const PortKey& key : kPortKeys) {
    const Value* member = table.find(key.name);
    if (member == nullptr) {
      if ((key.required_by & set_of(port.driver)) == 0) continue;
      return table.refuse("the {} driver needs the key '{}'", name_of(port.driver), key.name);
    }
    if ((key.applies_to & set_of(port.driver)) == 0) {
      return fail("{}: '{}' does not apply to the {} driver", member->key_place, key.name,
                  name_of(port.driver));
    }
    TRY(key.read(*member, port));
  }
  return {};
}

bool same_path(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code missing;
  return !a.empty() && (a.lexically_normal() == b.lexically_normal() || equivalent(a, b, missing));
}

Result<Port> read_port(const Value& table) {
  Port port;
  TRY(read_keys(table, port));
  if (!port.interface.empty() && table.find("address") == nullptr) port.address = {};
  if (port.gateway && (!port.is_on_link(*port.gateway) || port.gateway == port.address)) {
    return table.find("gateway")->refuse("gateway must be another host in {}/{}",
                                         to_string(port.address), port.prefix_length);
  }
  if (port.driver == Driver::kPcap && port.read.empty() && port.write.empty()) {
    return table.refuse("the pcap driver needs the key 'read', 'write' or both");
  }
  if (same_path(port.read, port.write)) {
    return table.find("write")->refuse("write would overwrite the capture that is being read");
  }
  return port;
}

/// What two ports would both claim, or nothing.
std::string_view clash_between(const Port& a, const Port& b) {
  if (a.name == b.name) return "name";
  if (!a.device.empty() && a.device == b.device) return "device";
  if ((set_of(a.driver) & kOnInterface) != 0 && (set_of(b.driver) & kOnInterface) != 0 &&
      a.interface == b.interface) {
    return "interface";
  }
  if (a.role == b.role && same_path(a.socket, b.socket)) return "socket";
  if (same_path(a.write, b.write) || same_path(a.write, b.read) || same_path(a.read, b.write)) {
    return "file";
  }
  return {};
}

}  // namespace

std::string_view name_of(Driver driver) {
  return kDriverNames.at(static_cast<std::size_t>(driver));
}

Result<std::vector<Port>> read_ports(const Value& array) {
  const auto is_table = [](const Value& each) { return each.kind == Value::Kind::kTable; };
  if (array.kind != Value::Kind::kArray || array.members.empty() ||
      !std::ranges::all_of(array.members, is_table)) {
    return array.refuse("write each port as [[port]], in double brackets");
  }
  std::vector<Port> ports;
  for (const Value& table : array.members) {
    if (ports.size() == kMaxPorts) return table.refuse("there can be at most {} ports", kMaxPorts);
    TRY_ASSIGN(Port port, read_port(table));
    for (const Port& earlier : ports) {
      if (const std::string_view clash = clash_between(earlier, port); !clash.empty()) {
        return table.refuse("this port has the same {} as port '{}'", clash, earlier.name);
      }
    }
    ports.push_back(std::move(port));
  }
  return ports;
}

}  // namespace penstock::config
