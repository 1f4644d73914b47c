#include "tests/dataplane/desks.h"

#include <algorithm>
#include <array>

#include "wire/moldudp64.h"

namespace penstock::dataplane {

using namespace std::chrono_literals;

void Desk::receive(Bytes payload) {
  static std::array<Bytes, wire::moldudp64::kMaxEvents> room;
  const wire::Packet packet = wire::moldudp64::parse(payload, room).value();
  if (sessions.empty() || sessions.back() != wire::to_string(packet.session)) {
    sessions.push_back(wire::to_string(packet.session));
    story += '[';
  }
  std::uint64_t number = number_of(packet.first);
  if (packet.events.empty()) story += fmt::format("{}{} ", packet.ends_session ? ']' : '~', number);
  for (const Bytes event : packet.events) {
    story +=
        fmt::format("{}:{} ", number, event.size() < 19 ? 0 : load_big<std::uint64_t>(&event[11]));
    events.emplace_back(text_of(event));
    numbers.push_back(number++);
  }
  packets += packet.events.empty() ? 0 : 1;
  largest = std::max(largest, payload.size());
}

plant::Subscription subscription(std::string name, std::string filter, std::uint32_t desk,
                                 plant::StreamOptions options) {
  return {std::move(name), "nasdaq", std::move(filter), support::desk(desk), std::move(options)};
}

std::uint64_t reading(const Readings& readings, std::string_view name) {
  return readings.at(std::ranges::find(readings, name, &Reading::name) - readings.begin()).value;
}

Floor::Floor(const config::Config& config, const plant::Channel& channel) : appliance{config} {
  must(appliance.updater.apply({.add_channels = {channel}}));
}

void Floor::subscribe(plant::Subscription subscription) {
  must(appliance.updater.apply({.put_subscriptions = {std::move(subscription)}}));
}

void Floor::put(std::initializer_list<std::string> packets, Endpoint line) const {
  for (const std::string& packet : packets) {
    ASSERT_TRUE(appliance.peer().put_frame(
        nic::make_udp_frame(support::kExchange, line, bytes_of(packet))));
  }
}

void Floor::send(std::initializer_list<std::string> packets, Endpoint line) {
  put(packets, line);
  // Twice, since a worker may have handed packets to another that had already polled.
  for (int idle = 0; idle < 2; collect()) idle = appliance.step() ? 0 : idle + 1;
}

void Floor::wait(Duration duration) {
  for (const Instant end = appliance.now + duration; appliance.now < end;) {
    appliance.now += 10ms;
    send({});
  }
}

void Floor::collect() {
  for (const nic::Frame& frame : appliance.peer().take_frames()) {
    const nic::UdpMessage message = nic::parse_udp_frame(frame).value();
    desks_[message.destination].receive(message.payload);
  }
}

std::uint64_t Floor::channel_count(std::string_view name) {
  return reading(appliance.updater.report().channels.at(0).counters, name);
}

std::uint64_t Floor::stream_count(std::string_view name) {
  std::uint64_t total = 0;
  for (const plant::StreamReport& stream : appliance.updater.report().streams) {
    total += reading(stream.counters, name);
  }
  return total;
}

}  // namespace penstock::dataplane
