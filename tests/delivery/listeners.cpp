#include "tests/delivery/listeners.h"

#include <algorithm>

#include "wire/moldudp64.h"

namespace penstock::delivery {

EventId id_of(Bytes event) { return load_big<std::uint64_t>(&event[3]) & 0xFFFF'FFFF'FFFF; }

std::vector<EventId> Listener::ids() const {
  std::vector<EventId> all;
  for (const Item& item : items) {
    if (item.event != 0) all.push_back(item.event);
  }
  return all;
}

std::uint64_t Listener::missing() const {
  std::uint64_t total = 0;
  for (const Item& item : items) total += item.missing;
  return total;
}

std::string Listener::story() const {
  std::string text = fmt::format("{} had {} sessions:", to_string(address), sessions);
  for (const auto [event, missing] : items) {
    text += event != 0 ? fmt::format(" {}", event) : fmt::format(" ({} missing)", missing);
  }
  return text;
}

::testing::AssertionResult Listener::accounts_for(std::span<const EventId> wanted,
                                                  bool is_exact) const {
  std::size_t next = 0;
  std::uint64_t reported = 0;
  const auto is_explained = [&](std::size_t at) {
    return is_exact ? at - next == reported : at == next || reported != 0;
  };
  for (const Item& item : items) {
    reported += item.missing;
    if (item.event == 0) continue;
    const std::size_t at =
        std::ranges::find(wanted.subspan(next), item.event) - wanted.subspan(next).begin() + next;
    if (at == wanted.size()) {
      return ::testing::AssertionFailure()
             << "event " << item.event << " is unwanted, repeated or out of order";
    }
    if (!is_explained(at)) {
      return ::testing::AssertionFailure()
             << at - next << " are missing before event " << item.event << ", and " << reported
             << " were reported";
    }
    next = at + 1;
    reported = 0;
  }
  if (is_explained(wanted.size())) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "the last " << wanted.size() - next
                                       << " are missing, and " << reported << " were reported";
}

void NativeListener::receive(const nic::UdpMessage& message, Instant now) {
  receiver_.accept(message.payload, message.source.address, now);
}

std::vector<nic::UdpMessage> NativeListener::poll(Instant now) {
  const auto request = receiver_.poll(now);
  if (!request) return {};
  return {{address, request->to, {request->datagram.begin(), request->datagram.end()}}};
}

MoldListener::MoldListener(Endpoint to, Endpoint own, std::vector<Endpoint> servers)
    : Listener{to, own},
      servers_{std::move(servers)},
      sequencer_{{.lines = servers_.size(),
                  .gap_timeout = std::chrono::milliseconds{800},
                  .reorder_bytes = std::size_t{8} << 20,
                  .from_start = true},
                 *this} {}

void MoldListener::receive(const nic::UdpMessage& message, Instant now) {
  if (message.destination == address) {
    sequencer_.accept_repair(message.payload, now);
  } else {
    const auto server = std::ranges::find(servers_, message.source.address, &Endpoint::address);
    sequencer_.accept(message.payload, server - servers_.begin(), now);
  }
}

std::vector<nic::UdpMessage> MoldListener::poll(Instant now) {
  sequencer_.poll(now);
  wire::Reorderer& feed = sequencer_.reorderer();
  std::vector<nic::UdpMessage> requests;
  while (const auto request = feed.holes().next_request(now)) {
    std::vector<std::byte> datagram(wire::moldudp64::kHeaderSize);
    wire::moldudp64::write_header(datagram.data(), feed.session().name(), request->first,
                                  request->count);
    requests.push_back({address, servers_[request->earlier_tries % servers_.size()], datagram});
  }
  return requests;
}

void MoldListener::events(wire::Sequence /*first*/, std::span<const Bytes> events,
                          wire::Sequencer::Origin /*origin*/) {
  for (const Bytes event : events) {
    event.empty() ? items.push_back({.missing = 1}) : add_event(event);
  }
}

}  // namespace penstock::delivery
