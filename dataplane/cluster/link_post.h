#pragma once

#include "base/counter.h"
#include "dataplane/cluster/trunk_plan.h"
#include "nic/pools.h"
#include "wire/cluster/message.h"

namespace penstock::dataplane {

/// Signs a channel's packets to other appliances, and checks theirs. Used by one worker.
class LinkPost final : public wire::cluster::Post {
 public:
  using Envelope = wire::cluster::Envelope;
  using Post::send;

  struct Settings {
    nic::Queue& queue;
    nic::Pools& pools;
    std::size_t max_datagram = 0;
    std::string_view key;
  };

  explicit LinkPost(const Settings& settings)
      : queue_{settings.queue},
        pools_{settings.pools},
        max_datagram_{settings.max_datagram},
        signer_{settings.key} {}

  void take_up(const TrunkPlan& plan) { plan_ = &plan; }

  /// Nothing for one that is not signed, or that it has passed on to another appliance.
  std::optional<wire::cluster::Packet> receive(Bytes datagram);

  MutableBytes open() override;
  void send(const Envelope& envelope, std::size_t size) override;

  [[nodiscard]] std::size_t max_datagram() const { return max_datagram_; }
  // For any thread.
  [[nodiscard]] std::uint64_t strays() const { return strays_.value(); }
  [[nodiscard]] std::uint64_t passed_on() const { return passed_on_.value(); }

 private:
  void transmit(Seat to, std::size_t size);

  nic::Queue& queue_;
  nic::Pools& pools_;
  std::size_t max_datagram_;
  wire::cluster::Signer signer_;
  const TrunkPlan* plan_ = nullptr;
  nic::Mbuf packet_;
  Counter strays_;
  Counter passed_on_;
};

}  // namespace penstock::dataplane
