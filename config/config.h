#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/endpoint.h"
#include "base/result.h"
#include "base/clock.h"

namespace penstock::config {

inline constexpr unsigned kMaxWorkers = 64;
inline constexpr unsigned kMaxPorts = 8;

enum class Driver { kUdp, kPci, kAfXdp, kAfPacket, kMemif, kPcap, kRing };

struct Port {
  std::string name = "main";
  Driver driver = Driver::kUdp;
  Ipv4 address = kLoopback;
  std::optional<std::uint16_t> vlan;
  unsigned mtu = 1500;
  unsigned queues = 1;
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
  std::size_t chain_above = 1024;
  /// For each channel, the room for packets that wait behind a gap.
  std::size_t reorder_bytes = std::size_t{64} << 20;
  /// For each channel, the most pairs of an open order and a stream that follows it.
  std::size_t max_followed_orders = std::size_t{1} << 22;
};

/// The appliance's TOML file. The defaults need no root, hugepages or NIC.
struct Config {
  Dataplane dataplane;
  /// Never empty. The first is the one that channels and subscriptions use unless told otherwise.
  std::vector<Port> ports{Port{}};
};

/// Reads the text of a configuration file. Errors start with `file_name`, line and column.
Result<Config> parse(std::string_view text, std::string_view file_name);

}  // namespace penstock::config
