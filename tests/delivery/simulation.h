#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tests/delivery/listeners.h"
#include "tests/support/ring_appliance.h"
#include "tests/support/scratch_folder.h"

namespace penstock::delivery {

inline constexpr Endpoint kLineA = support::kFeed;
inline constexpr Endpoint kLineB{{0xEF000002}, 26477};
inline constexpr Endpoint kRequestServer{support::kExchange.address, 5000};
inline constexpr std::uint16_t kRecoveryPort = 6000;

/// 192.0.2.1, 192.0.2.2 and so on.
constexpr Ipv4 host_of(std::size_t appliance) {
  return {0xC0000201 + static_cast<std::uint32_t>(appliance)};
}

/// An add for as many shares as its id; or, for every third id, the delete of the add two before.
std::string order_event(EventId id);
/// The ids up to `last` that pass.
std::vector<EventId> ids_where(EventId last, const std::function<bool(EventId)>& passes = nullptr);

/// The channel `nasdaq`, on both lines.
plant::Channel two_lines();
plant::Subscription subscription_to(std::uint32_t desk, std::string filter,
                                    plant::StreamOptions options = {});

/// An exchange, some appliances with their production workers, and subscribers, on a network that
/// drops, duplicates, delays and so reorders. Time passes a millisecond at a step.
///
/// All along, it checks that a session and number never stand for two different events.
class Simulation {
 public:
  /// The chance of each mishap, for each copy of each datagram.
  struct Weather {
    double loss = 0;
    double duplication = 0;
    double delay = 0;
  };

  explicit Simulation(std::size_t appliances = 1, config::Config config = support::ring_config());

  /// Starts afresh, with no channel or listener, in fine weather.
  void reset(unsigned seed);
  /// In place of whatever it had, and with no state, as after a restart.
  void start(std::size_t appliance, const plant::Plant& plant);
  /// The folder of the first appliance's journal.
  [[nodiscard]] std::filesystem::path journal() const { return journals_ / "0/nasdaq"; }
  /// From now on nothing reaches it, and it sends nothing.
  void kill(std::size_t appliance) { is_down_.at(appliance) = true; }
  dataplane::Updater& updater(std::size_t appliance = 0) {
    return appliances_.at(appliance).updater;
  }

  NativeListener& listen_natively(std::uint32_t desk,
                                  wire::native::Receiver::Settings settings = {});
  MoldListener& listen_to_mold(std::uint32_t desk);

  /// The exchange sends the events up to `last`, so many at each step, and then heartbeats.
  void play(EventId last, std::uint64_t at_a_step = 5);
  /// Has every appliance hear at once, in any weather, where the feed is.
  void announce();
  void run_for(Duration duration);
  /// False if ten simulated seconds were not enough.
  [[nodiscard]] bool run_until(const std::function<bool()>& is_done);
  [[nodiscard]] bool run_until_all_reach(EventId last);
  void send(const nic::UdpMessage& message) { carry(message); }

  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] plant::ChannelReport channel(std::size_t appliance = 0);
  [[nodiscard]] std::uint64_t count(std::string_view name, std::size_t appliance = 0);
  [[nodiscard]] plant::StreamReport stream(std::uint32_t desk, std::size_t appliance = 0);
  [[nodiscard]] std::uint64_t stream_count(std::string_view name, std::uint32_t desk = 0);

  std::mt19937 dice;
  Weather weather;
  /// Says which copies are lost, whatever the weather. It is told the host that each is for.
  std::function<bool(const nic::UdpMessage&, Ipv4)> loses;
  std::function<std::string(EventId)> make_event = order_event;
  std::string session = "SESSION001";
  bool is_exchange_up = true;
  /// The chance that a journal's writer gets a turn after a worker's, and likewise its reader.
  double disk_pace = 1;
  std::size_t port_speed = SIZE_MAX;    ///< the frames that leave an appliance at a step
  std::vector<nic::UdpMessage> strays;  ///< sent to an address that nobody has

 private:
  struct Copy {
    nic::UdpMessage message;
    Ipv4 host;
  };

  void step();
  void publish(EventId last);
  [[nodiscard]] std::string packet(EventId first, std::uint64_t count) const;
  void serve(const nic::UdpMessage& request);
  void run_appliance(std::size_t appliance);
  bool run_journal(support::RingAppliance& appliance);
  void check_numbers(const nic::UdpMessage& message);
  void carry(const nic::UdpMessage& message);
  void carry_to(Ipv4 host, const nic::UdpMessage& message);
  void deliver(const Copy& copy);
  [[nodiscard]] Endpoint next_listener_address() const;

  support::ScratchFolder journals_;
  std::deque<support::RingAppliance> appliances_;
  std::vector<bool> is_down_;
  std::vector<std::unique_ptr<Listener>> listeners_;
  std::multimap<Instant, Copy> in_flight_;
  Instant now_{std::chrono::hours{1}};
  EventId next_event_ = 1;
  std::uint64_t steps_ = 0;
  std::map<std::pair<std::string, std::uint64_t>, EventId> meanings_;
};

/// Whether a datagram of a line has any of the events from `first` to `last`.
bool carries_any_of(const nic::UdpMessage& message, EventId first, EventId last);

}  // namespace penstock::delivery
