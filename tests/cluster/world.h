#pragma once

#include <deque>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "ctl/daemon/cluster/agreement/mirror.h"
#include "ctl/daemon/cluster/routing/succession.h"
#include "tests/cluster/clients.h"
#include "tests/support/ring_appliance.h"

namespace penstock::cluster_test {

/// An appliance, counted from 0.
using Node = std::size_t;

/// A cluster with one channel, on a seeded network. Workers, links, routes and claims are the
/// production code. Only etcd is played: it is a map, which each appliance sees some time late.
/// Time passes a millisecond at a step.
class World {
 public:
  struct Settings {
    std::size_t size = 5;
    std::vector<std::pair<Node, Node>> links;
    plant::Framing framing = plant::Framing::kMoldUdp64;
    plant::Spread spread;  ///< its homes are named by `name_of`; by default the first
    std::size_t link_log = 1 << 20;
    unsigned seed = 0;
  };

  struct Weather {
    double loss = 0;
    double duplication = 0;
    double delay = 0;
  };

  static constexpr Duration kLease = std::chrono::seconds{1};

  /// Returns once every appliance is fed.
  explicit World(Settings settings);

  static std::string name_of(Node node) { return std::to_string(node); }
  static std::vector<std::pair<Node, Node>> chain(std::size_t size);

  /// Returns once its filter has been routed. It wants the ticks whose key is below `keys`.
  Desk& subscribe(Node node, std::uint32_t keys);
  /// It starts at that appliance, and moves on from one that is silent.
  Trader& add_publisher(Node edge);

  /// The exchange, or each publisher, sends so many more ticks at each step.
  void play(Duration duration, unsigned at_a_step = 2);
  void run_for(Duration duration) { play(duration, 0); }
  /// The exchange's next tick begins another.
  void end_session() { has_session_ended_ = true; }
  /// False if twenty simulated seconds were not enough.
  [[nodiscard]] bool run_until(const std::function<bool()>& is_done);
  /// Whether each desk that has not been killed has the last tick that it wants, from each sender.
  [[nodiscard]] bool have_all_arrived() const;
  /// How many each sender has sent.
  [[nodiscard]] std::vector<std::uint64_t> sent() const;

  void kill(Node node);
  void restart(Node node);
  /// What comes for it meanwhile waits, as in a socket.
  void pause(Node node, bool is_paused = true) { hosts_.at(node).is_paused = is_paused; }
  void cut(Node a, Node b);
  void heal();
  /// As the operator would.
  void edit(const std::function<void(ctl::cluster::Topology&, plant::Spread&)>& change);

  [[nodiscard]] plant::ChannelReport report(Node node);
  [[nodiscard]] plant::TrunkReport trunk(Node node) { return report(node).trunk.value(); }
  /// Of what has gone from one to the other.
  [[nodiscard]] std::uint64_t carried(Node from, Node to, std::string_view counter);
  [[nodiscard]] const ctl::cluster::Claim& claim() const {
    return accords_.back()->claims.at("ticks");
  }
  /// For a failure's message: what has been done to it, and how each appliance is fed.
  [[nodiscard]] std::string story();
  [[nodiscard]] Instant now() const { return now_; }
  void inject(const nic::UdpMessage& message) { in_flight_.emplace(now_, message); }

  std::mt19937 dice;
  Weather weather;
  bool is_etcd_up = true;
  std::function<void(const nic::UdpMessage&)> overhear;
  std::deque<Desk> desks;

 private:
  struct Host {
    std::deque<nic::UdpMessage> waiting;
    std::vector<nic::UdpMessage> sent;
    std::unique_ptr<support::RingAppliance> appliance;  ///< null while it is down
    plant::Channel channel;
    std::vector<plant::Subscription> subscriptions;
    ctl::cluster::Succession succession;
    ctl::cluster::AccordPtr routed_by;
    bool is_paused = false;
    Instant renewed_at;
  };

  void note(std::string_view deed);
  void step(unsigned ticks);
  void send_feed(unsigned ticks);
  void run_host(Node node);
  void run_agent(Node node);
  void expire_leases();
  void write(const std::string& key, std::optional<std::string> value);
  void carry(const nic::UdpMessage& message);
  void deliver(const nic::UdpMessage& message);

  Settings settings_;
  std::vector<Host> hosts_;
  std::deque<Trader> traders_;
  std::deque<ctl::cluster::AccordPtr> accords_;  ///< the latest few
  ctl::cluster::Topology topology_;
  plant::Channel shared_;
  std::set<std::pair<Node, Node>> cuts_;
  std::multimap<Instant, nic::UdpMessage> in_flight_;
  Instant now_{std::chrono::hours{1}};
  std::uint64_t steps_ = 0;
  std::uint64_t fed_ = 0;
  std::uint64_t fed_before_session_ = 0;
  char session_ = 'A';
  bool has_session_ended_ = false;
  std::string deeds_;
};

}  // namespace penstock::cluster_test
