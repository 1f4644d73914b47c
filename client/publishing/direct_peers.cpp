#include "client/publishing/direct_peers.h"

#include <algorithm>

#include "base/random.h"
#include "client/os/datagram_socket.h"

namespace penstock::client {

void DirectPeers::set(std::span<const plant::Demand::Subscriber> subscribers, bool is_late) {
  std::vector<std::unique_ptr<Peer>> before = std::exchange(peers_, {});
  for (const plant::Demand::Subscriber& each : subscribers) {
    const auto same = std::ranges::find_if(before, [&](const auto& peer) {
      return peer && peer->id == each.id && peer->to == each.to;
    });
    if (same != before.end()) {
      peers_.push_back(std::move(*same));
      continue;
    }
    wire::native::Sender::Settings settings = model_;
    settings.session = random_id();
    settings.max_datagram = route_to(each.to.address).value_or(Route{}).max_datagram;
    peers_.push_back(
        std::make_unique<Peer>(Peer{each.id, each.to, wire::native::Sender{std::move(settings)}}));
    if (is_late) peers_.back()->sender.push_gap(0);
  }
}

bool DirectPeers::has_room() const {
  return std::ranges::all_of(
      peers_, [](const auto& peer) { return peer->is_given_up || peer->sender.has_room(); });
}

void DirectPeers::push(std::size_t position, Bytes event, Instant now) {
  Peer& peer = *peers_[position];
  if (peer.missed != 0) poll(peer, now);
  if (peer.missed != 0 || !peer.sender.has_room()) {
    ++peer.missed;
    return;
  }
  peer.sender.push({&event, 1});
  poll(peer, now);
}

void DirectPeers::accept(Bytes datagram, Instant now) {
  const std::optional<wire::native::Packet> packet = wire::native::parse(datagram);
  for (const auto& peer : peers_) {
    if (packet && packet->header.session == peer->sender.session())
      peer->sender.accept(datagram, now);
  }
}

void DirectPeers::poll(Instant now) {
  for (const auto& peer : peers_) poll(*peer, now);
}

void DirectPeers::poll(Peer& peer, Instant now) {
  using wire::native::Sender;
  if (peer.missed != 0 && peer.sender.has_room()) {
    peer.sender.push_gap(std::exchange(peer.missed, 0));
  }
  send_(peer.sender.poll(now), peer.to);
  peer.is_given_up = peer.sender.state() == Sender::State::kRefused ||
                     now - kPatience >= peer.sender.silent_since();
}

Instant DirectPeers::deadline() const {
  Instant earliest = kNever;
  for (const auto& peer : peers_) earliest = std::min(earliest, peer->sender.deadline());
  return earliest;
}

void DirectPeers::say_farewell() {
  for (const auto& peer : peers_) send_(std::array{peer->sender.farewell(peer->missed)}, peer->to);
}

DirectPeers::Marks DirectPeers::marks() const {
  Marks marks;
  for (const auto& peer : peers_) {
    marks[peer->sender.session()] = peer->sender.pushed() + (peer->missed != 0 ? 1 : 0);
  }
  return marks;
}

std::optional<Endpoint> DirectPeers::behind(const Marks& marks) const {
  for (const auto& peer : peers_) {
    const auto mark = marks.find(peer->sender.session());
    if (mark != marks.end() && peer->sender.acknowledged() < mark->second) return peer->to;
  }
  return std::nullopt;
}

bool DirectPeers::are_served() const {
  return std::ranges::all_of(peers_, [](const auto& peer) {
    return peer->is_given_up ||
           (peer->missed == 0 && peer->sender.acknowledged() == peer->sender.pushed());
  });
}

Instant DirectPeers::silent_since() const {
  Instant earliest = kNever;
  for (const auto& peer : peers_) earliest = std::min(earliest, peer->sender.silent_since());
  return earliest;
}

}  // namespace penstock::client
