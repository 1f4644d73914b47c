#include "tests/delivery/simulation.h"

#include <algorithm>

#include "dataplane/archive/archive.h"
#include "tests/support/events.h"
#include "wire/moldudp64.h"

namespace penstock::delivery {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kFirstListener = 0xC0000240;  // 192.0.2.64
constexpr std::uint64_t kLongestPacket = 30;

std::vector<std::byte> as_payload(std::string_view text) {
  return {bytes_of(text).begin(), bytes_of(text).end()};
}

std::optional<wire::Packet> parse_mold(Bytes datagram) {
  static std::array<Bytes, wire::kMaxEvents> room;
  return wire::moldudp64::parse(datagram, room);
}

}  // namespace

std::string order_event(EventId id) {
  static const std::string kAdd =
      support::encode(support::itch(), 'A', {{"locate", 1}, {"stock", "AAPL"}});
  static const std::string kDelete = support::encode(support::itch(), 'D', {{"locate", 1}});
  std::string event = id % 3 == 0 ? kDelete : kAdd;
  auto* bytes = reinterpret_cast<std::byte*>(event.data());
  store_big(bytes + 3, id);
  store_big(bytes + 11, id % 3 == 0 ? id - 2 : id);
  if (id % 3 != 0) store_big(bytes + 20, static_cast<std::uint32_t>(id));
  return event;
}

std::vector<EventId> ids_where(EventId last, const std::function<bool(EventId)>& passes) {
  std::vector<EventId> ids;
  for (EventId id = 1; id <= last; ++id) {
    if (!passes || passes(id)) ids.push_back(id);
  }
  return ids;
}

plant::Channel two_lines() {
  return {.name = "nasdaq",
          .schema = "itch50",
          .listen = {kLineA, kLineB},
          .recovery_port = kRecoveryPort};
}

plant::Subscription subscription_to(std::uint32_t desk, std::string filter,
                                    plant::StreamOptions options) {
  return {fmt::format("desk{}", desk), "nasdaq", std::move(filter), support::desk(desk),
          std::move(options)};
}

bool carries_any_of(const nic::UdpMessage& message, EventId first, EventId last) {
  const std::optional<wire::Packet> packet = parse_mold(message.payload);
  return message.source == support::kExchange && packet && !packet->events.empty() &&
         number_of(packet->first) <= last && number_of(packet->end()) > first;
}

Simulation::Simulation(std::size_t appliances, config::Config config) : is_down_(appliances) {
  for (std::size_t i = 0; i < appliances; ++i) {
    config.ports.front().address = host_of(i);
    config.dataplane.journals = journals_ / std::to_string(i);
    appliances_.emplace_back(config);
  }
}

void Simulation::reset(unsigned seed) {
  for (std::size_t i = 0; i < appliances_.size(); ++i) start(i, {});
  std::filesystem::remove_all(journal());
  dice.seed(seed);
  disk_pace = 1;
  weather = {};
  loses = nullptr;
  is_exchange_up = true;
  listeners_.clear();
  in_flight_.clear();
  meanings_.clear();
  next_event_ = 1;
  steps_ = 0;
  now_ = std::chrono::ceil<std::chrono::seconds>(now_ + 1s);  // so that no seed depends on the last
}

void Simulation::start(std::size_t appliance, const plant::Plant& plant) {
  support::RingAppliance& own = appliances_.at(appliance);
  own.now = now_;
  own.updater.remove_all();
  do {
    own.peer().take_frames();
  } while (own.step());
  must(own.updater.reconcile(plant));
  is_down_.at(appliance) = false;
}

Endpoint Simulation::next_listener_address() const {
  return {{kFirstListener + static_cast<std::uint32_t>(listeners_.size())}, 7000};
}

NativeListener& Simulation::listen_natively(std::uint32_t desk,
                                            wire::native::Receiver::Settings settings) {
  auto listener =
      std::make_unique<NativeListener>(support::desk(desk), next_listener_address(), settings);
  return static_cast<NativeListener&>(*listeners_.emplace_back(std::move(listener)));
}

MoldListener& Simulation::listen_to_mold(std::uint32_t desk) {
  std::vector<Endpoint> servers(appliances_.size());
  for (std::size_t i = 0; i < servers.size(); ++i) servers[i] = stream(desk, i).recovery.value();
  auto listener =
      std::make_unique<MoldListener>(support::desk(desk), next_listener_address(), servers);
  return static_cast<MoldListener&>(*listeners_.emplace_back(std::move(listener)));
}

void Simulation::play(EventId last, std::uint64_t at_a_step) {
  while (next_event_ <= last) {
    publish(std::min(last, next_event_ + at_a_step - 1));
    step();
  }
}

void Simulation::announce() {
  for (std::size_t i = 0; i < appliances_.size(); ++i) {
    deliver({{support::kExchange, kLineA, as_payload(packet(next_event_, 0))}, host_of(i)});
  }
  step();
}

/// The lines break their packets at different places.
void Simulation::publish(EventId last) {
  for (const Endpoint line : {kLineA, kLineB}) {
    const std::uint64_t longest = std::min(kLongestPacket, last + 1 - next_event_);
    for (EventId first = next_event_; first <= last;) {
      const std::uint64_t count = std::min(last + 1 - first, longest - dice() % (longest / 2 + 1));
      carry({support::kExchange, line, as_payload(packet(first, count))});
      first += count;
    }
  }
  next_event_ = last + 1;
}

std::string Simulation::packet(EventId first, std::uint64_t count) const {
  std::vector<std::string> events(count);
  for (std::uint64_t i = 0; i < count; ++i) events[i] = make_event(first + i);
  return support::mold(first, events, session);
}

void Simulation::serve(const nic::UdpMessage& request) {
  const auto [name, first, count] = wire::moldudp64::parse_request(request.payload).value();
  if (!is_exchange_up || number_of(first) >= next_event_) return;
  const std::uint64_t sent =
      std::min({std::uint64_t{count}, kLongestPacket, next_event_ - number_of(first)});
  carry({kRequestServer, request.source, as_payload(packet(number_of(first), sent))});
}

void Simulation::run_for(Duration duration) {
  for (const Instant end = now_ + duration; now_ < end;) step();
}

bool Simulation::run_until(const std::function<bool()>& is_done) {
  for (const Instant end = now_ + 10s; !is_done(); step()) {
    if (now_ >= end) return false;
  }
  return true;
}

bool Simulation::run_until_all_reach(EventId last) {
  return run_until([&] {
    return std::ranges::all_of(listeners_,
                               [&](const auto& each) { return each->has_reached(last); });
  });
}

void Simulation::step() {
  now_ += 1ms;
  if (++steps_ % 50 == 0 && is_exchange_up) {
    for (const Endpoint line : {kLineA, kLineB}) {
      carry({support::kExchange, line, as_payload(packet(next_event_, 0))});
    }
  }
  while (!in_flight_.empty() && in_flight_.begin()->first <= now_) {
    deliver(in_flight_.extract(in_flight_.begin()).mapped());
  }
  for (std::size_t i = 0; i < appliances_.size(); ++i) {
    if (!is_down_[i]) run_appliance(i);
  }
  for (const auto& listener : listeners_) {
    if (listener->is_stalled) continue;
    for (const nic::UdpMessage& request : listener->poll(now_)) carry(request);
  }
}

void Simulation::run_appliance(std::size_t appliance) {
  support::RingAppliance& own = appliances_[appliance];
  own.now = now_;
  own.updater.do_chores();
  std::size_t room = port_speed;
  // A worker whose port is full is busy for ever.
  for (int idle = 0, polls = 0; idle < 2 && (room != 0 || ++polls < 16);) {
    const bool has_worked = own.step();
    idle = run_journal(own) || has_worked ? 0 : idle + 1;
    for (rte_mbuf* raw = nullptr; room != 0 && own.peer().take({&raw, 1}) == 1; --room) {
      const nic::Mbuf frame{raw};
      const nic::UdpMessage message = nic::parse_udp_frame(nic::copy_of(frame.get())).value();
      check_numbers(message);
      carry(message);
    }
  }
}

bool Simulation::run_journal(support::RingAppliance& appliance) {
  dataplane::Archive* archive = appliance.updater.archive_of("nasdaq");
  if (archive == nullptr) return false;
  std::bernoulli_distribution has_turn{disk_pace};
  const bool has_written = has_turn(dice) && archive->write(now_);
  return (has_turn(dice) && archive->read(now_)) || has_written;
}

void Simulation::check_numbers(const nic::UdpMessage& message) {
  if (!message.destination.address.is_multicast()) return;
  const auto check = [&](std::string name, std::uint64_t number, EventId id) {
    const EventId earlier = meanings_.try_emplace({std::move(name), number}, id).first->second;
    EXPECT_EQ(id, earlier) << "number " << number << " has had two meanings";
  };
  if (const auto native = wire::native::parse(message.payload)) {
    const auto* events = std::get_if<wire::native::Events>(&native->body);
    if (events == nullptr) return;
    std::uint64_t number = native->header.number;
    for_each_record(*events, [&](const wire::native::Record& record) {
      check(std::to_string(native->header.session), number++,
            wire::native::is_notice(record.format) ? 0 : id_of(record.event));
    });
  } else {
    const wire::Packet mold = parse_mold(message.payload).value();
    for (std::size_t i = 0; i < mold.events.size(); ++i) {
      check(wire::to_string(mold.session), number_of(mold.first) + i, id_of(mold.events[i]));
    }
  }
}

void Simulation::carry(const nic::UdpMessage& message) {
  const Endpoint to = message.destination;
  if (!to.address.is_multicast()) return carry_to(to.address, message);
  for (std::size_t i = 0; i < appliances_.size() && (to == kLineA || to == kLineB); ++i) {
    carry_to(host_of(i), message);
  }
  for (const auto& listener : listeners_) {
    if (listener->group == to) carry_to(listener->address.address, message);
  }
}

void Simulation::carry_to(Ipv4 host, const nic::UdpMessage& message) {
  const auto happens = [&](double chance) {
    return chance != 0 && std::bernoulli_distribution{chance}(dice);
  };
  if ((loses && loses(message, host)) || happens(weather.loss)) return;
  if (happens(weather.duplication)) in_flight_.emplace(now_ + 3ms, Copy{message, host});
  in_flight_.emplace(now_ + (happens(weather.delay) ? 1ms * static_cast<int>(2 + dice() % 3) : 0ms),
                     Copy{message, host});
}

void Simulation::deliver(const Copy& copy) {
  const auto& [message, host] = copy;
  if (const std::size_t appliance = host.value - host_of(0).value; appliance < appliances_.size()) {
    if (is_down_[appliance]) return;
    appliances_[appliance].peer().put_frame(
        nic::make_udp_frame(message.source, message.destination, message.payload));
  } else if (const std::size_t listener = host.value - kFirstListener;
             listener < listeners_.size()) {
    if (!listeners_[listener]->is_stalled) listeners_[listener]->receive(message, now_);
  } else if (message.destination == kRequestServer) {
    serve(message);
  } else {
    strays.push_back(message);
  }
}

plant::ChannelReport Simulation::channel(std::size_t appliance) {
  return updater(appliance).inspect({.max_streams = 0}).channels.at(0);
}

std::uint64_t Simulation::count(std::string_view name, std::size_t appliance) {
  const Readings counters = channel(appliance).counters;
  return counters.at(std::ranges::find(counters, name, &Reading::name) - counters.begin()).value;
}

plant::StreamReport Simulation::stream(std::uint32_t desk, std::size_t appliance) {
  const std::vector<plant::StreamReport> streams = updater(appliance).report().streams;
  return streams.at(std::ranges::find(streams, support::desk(desk), &plant::StreamReport::to) -
                    streams.begin());
}

std::uint64_t Simulation::stream_count(std::string_view name, std::uint32_t desk) {
  const Readings counters = stream(desk).counters;
  return counters.at(std::ranges::find(counters, name, &Reading::name) - counters.begin()).value;
}

}  // namespace penstock::delivery
