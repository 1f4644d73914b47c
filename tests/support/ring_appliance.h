#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "dataplane/updater/updater.h"
#include "nic/ring_peer.h"
#include "tests/support/heap.h"
#include "tests/support/must.h"

namespace penstock::support {

inline constexpr Endpoint kExchange{{0xC0000209}, 26477};  // 192.0.2.9
inline constexpr Endpoint kFeed{{0xEF000001}, 26477};      // 239.0.0.1

/// The multicast address of a numbered desk.
constexpr Endpoint desk(std::uint32_t number) { return {{0xEF010000 + number}, 30001}; }

/// One worker on a ring port.
config::Config ring_config();
/// Starts DPDK with memory for any of the configurations that tests and benchmarks use.
std::unique_ptr<nic::Network> open_network(const config::Config& config);

plant::Channel itch_channel(std::string name = "nasdaq", Endpoint line = kFeed);

/// The production workers and updater on a ring port, stepped by the caller under its own clock.
struct RingAppliance {
  explicit RingAppliance(const config::Config& config = ring_config())
      : RingAppliance{config, open_network(config)} {}
  RingAppliance(const config::Config& config, std::unique_ptr<nic::Network> network);
  ~RingAppliance();

  /// Polls each worker once. Returns false if none had anything to do.
  bool step();
  nic::RingPeer& peer() const { return site.network->ring_peer(0); }

  Instant now{std::chrono::hours{1}};
  dataplane::Site site;
  dataplane::Updater updater;
};

}  // namespace penstock::support
