#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/result.h"

namespace penstock::config {

inline constexpr unsigned kVersion = 1;
inline constexpr std::size_t kMaxFileSize = std::size_t{32} << 10;
inline constexpr unsigned kMaxWorkers = 64;
inline constexpr unsigned kMaxPorts = 8;
inline constexpr unsigned kMaxQueues = 16;

enum class Driver { kUdp, kPci, kAfXdp, kAfPacket, kMemif, kPcap, kRing };

/// The driver as the file spells it.
std::string_view name_of(Driver driver);

/// Which end of a memif link creates the socket.
enum class Role { kServer, kClient };

struct Port {
  std::string name = "main";
  Driver driver = Driver::kUdp;
  /// 0.0.0.0 on a `udp` port that takes the address of its `interface`.
  Ipv4 address = kLoopback;
  std::optional<std::uint16_t> vlan;
  unsigned mtu = 1500;
  unsigned queues = 1;

  unsigned prefix_length = 24;
  std::optional<Ipv4> gateway;
  unsigned multicast_ttl = 1;
  std::uint16_t source_port = 30000;
  unsigned igmp_version = 3;

  std::string interface;  ///< udp, af_packet, af_xdp
  std::string device;     ///< pci: the address, as DPDK spells it
  bool offloads = true;   ///< pci: whether checksums, steering and multicast filters may be its job
  std::string socket;     ///< memif
  Role role = Role::kServer;
  std::string read;   ///< pcap: the capture to receive, if any
  std::string write;  ///< pcap: the capture to send to, if any
  /// pcap: how long the capture waits after the first channel listens.
  Duration read_after = std::chrono::seconds{1};

  /// Whether `host` is on the port's own network, and so is reached without the gateway.
  [[nodiscard]] bool is_on_link(Ipv4 host) const {
    return Subnet{address, prefix_length}.contains(host);
  }

  friend bool operator==(const Port&, const Port&) = default;
};

/// What a worker does when it finds no input.
enum class Idle {
  kAuto,  ///< sleeps if every port is `udp`, and spins otherwise
  kSpin,
  kSleep,
};

struct Dataplane {
  unsigned workers = 1;
  /// Worker i is pinned to `cores[i % cores.size()]`. With none, workers are not pinned.
  std::vector<unsigned> cores;
  Idle idle = Idle::kAuto;
  /// The longest that a packet waits to be filled while input keeps coming.
  Duration max_delay = std::chrono::microseconds{100};
  /// A run of received bytes longer than this is chained. A shorter one is copied.
  std::size_t chain_above = 2048;
  /// For each channel, the room for packets that wait behind a gap.
  std::size_t reorder_bytes = std::size_t{64} << 20;
  /// For each channel on each of its workers, the bytes kept for sending later or again; or 0.
  std::size_t history = std::size_t{128} << 20;
  /// For each channel with a twin, the bytes of its feed that the twin can ask for.
  std::size_t twin_log = std::size_t{1} << 30;
  /// For each channel, the most pairs of an open order and a stream that follows it, and the most
  /// open orders that filters can ask about.
  std::size_t max_followed_orders = std::size_t{1} << 22;
  /// For each channel, the most keys that have a history or a window.
  std::size_t max_keys = std::size_t{1} << 20;
  /// For each worker, the packets that can be under construction or on their way out.
  unsigned buffers = 16384;
  bool hugepages = false;
  /// The folder for channels' journals; empty for one in the state folder.
  std::string journals;
  /// For each journal, the room for events that wait for the disk.
  std::size_t journal_buffer = std::size_t{64} << 20;
  /// For each channel of a cluster, the room for events that other appliances may yet ask for.
  std::size_t link_log = std::size_t{256} << 20;

  friend bool operator==(const Dataplane&, const Dataplane&) = default;
};

/// Which of the subscribers' requests are answered.
struct Repairs {
  /// Without it, each port's own network, loopback, and the host that the stream goes to.
  std::optional<std::vector<Subnet>> allow;
  /// Packets a second from each worker. One host gets an eighth of that for one stream.
  unsigned rate = 80'000;

  friend bool operator==(const Repairs&, const Repairs&) = default;
};

/// Where penstockd serves its API to other hosts.
struct Api {
  Endpoint listen;
  std::string token_file;        ///< empty if only users' tokens are taken
  std::string certificate_file;  ///< empty without TLS
  std::string key_file;
  bool plaintext = false;

  friend bool operator==(const Api&, const Api&) = default;
};

/// The multicast groups that `--to auto` gives out.
struct Groups {
  Ipv4 first{0xEFC00000};  // 239.192.0.0, which is for use within one organisation
  std::uint32_t count = 1 << 16;
  std::uint16_t port = 31000;

  [[nodiscard]] Endpoint at(std::uint32_t position) const {
    return {{first.value + position % count}, port};
  }
  friend bool operator==(const Groups&, const Groups&) = default;
};

/// How the appliance takes part in a cluster, once `--cluster` has it join one.
struct Cluster {
  std::string name;  ///< empty for the host's
  /// Each channel's links use a UDP port from this one on, at the first port's address.
  std::uint16_t link_port = 7600;
  std::string prefix = "/penstock/";  ///< of its keys in etcd
  /// How long it may be out of touch with etcd before the others take over its channels.
  Duration lease = std::chrono::seconds{3};
  // For an etcd that speaks TLS.
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;

  friend bool operator==(const Cluster&, const Cluster&) = default;
};

/// The appliance's TOML file. The defaults need no root, hugepages or NIC.
struct Config {
  Dataplane dataplane;
  /// Never empty. The first is the one that channels and subscriptions use unless told otherwise.
  std::vector<Port> ports{Port{}};
  Repairs repairs;
  std::optional<Api> api;
  Groups groups;
  Cluster cluster;

  friend bool operator==(const Config&, const Config&) = default;
};

/// Reads the text of a configuration file. Errors start with `file_name`, line and column.
Result<Config> parse(std::string_view text, std::string_view file_name);

}  // namespace penstock::config
