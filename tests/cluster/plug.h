#pragma once

#include <deque>
#include <vector>

#include "nic/ethernet/device.h"
#include "nic/mbuf.h"
#include "nic/mempool.h"
#include "nic/ring_peer.h"
#include "nic/sizing.h"
#include "tests/support/must.h"
#include "tests/support/ring_appliance.h"

namespace penstock::cluster_test {

/// An appliance's end of the simulated network.
class Plug final : public nic::Device {
 public:
  Plug(std::deque<nic::UdpMessage>& incoming, std::vector<nic::UdpMessage>& outgoing)
      : incoming_{incoming}, outgoing_{outgoing} {}

  [[nodiscard]] nic::DeviceTraits traits() const override {
    return {.max_segments = 8, .has_neighbours = false};
  }

  std::size_t receive(unsigned /*queue*/, std::span<rte_mbuf*> into) override {
    std::size_t count = 0;
    for (; count < into.size() && !incoming_.empty(); incoming_.pop_front()) {
      const auto& [from, to, payload] = incoming_.front();
      const nic::Frame frame = nic::make_udp_frame(from, to, payload);
      rte_mbuf* packet = into[count++] = rte_pktmbuf_alloc(pool_);
      std::memcpy(rte_pktmbuf_append(packet, frame.size()), frame.data(), frame.size());
    }
    return count;
  }

  std::size_t transmit(unsigned /*queue*/, std::span<rte_mbuf*> frames) override {
    for (rte_mbuf* each : frames)
      outgoing_.push_back(nic::parse_udp_frame(nic::copy_of(nic::Mbuf{each}.get())).value());
    return frames.size();
  }

  void reclaim(unsigned /*queue*/) override {}
  std::unique_ptr<nic::SteeringRule> steer(Endpoint /*address*/, unsigned /*queue*/) override {
    return nullptr;
  }
  Result<> accept_groups(std::span<const Ipv4> /*groups*/) override { return {}; }
  nic::LinkState link_state() override { return {}; }
  Readings readings() override { return {}; }

 private:
  /// One for all appliances.
  static rte_mempool* receive_pool() {
    static const nic::Mempool kPool = [] {
      support::open_network(support::ring_config());  // which starts DPDK
      return must(
          nic::make_mempool(nic::receive_pool_shape(support::ring_config().ports.front(), 1)));
    }();
    return kPool.get();
  }

  rte_mempool* pool_ = receive_pool();
  std::deque<nic::UdpMessage>& incoming_;
  std::vector<nic::UdpMessage>& outgoing_;
};

}  // namespace penstock::cluster_test
