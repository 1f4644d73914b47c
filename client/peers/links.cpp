#include "client/peers/links.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/random.h"
#include "client/publishing/direct_peers.h"

namespace penstock::client {
namespace {

using wire::native::Sender;

/// Four make the longest run that the kernel takes.
constexpr std::size_t kPeersDatagram = 16'376;
/// With more, the copies that are kept for resending leave the cache before they are sent.
constexpr std::size_t kMaxBytesOnTheWay = std::size_t{128} << 10;

constexpr Duration kPingEvery = std::chrono::milliseconds{500};
/// The last word's acknowledgement may be lost, and the peer be gone by then.
constexpr Duration kTimeToSayBye = std::chrono::milliseconds{500};

}  // namespace

Result<std::unique_ptr<Links>> Links::open(Settings settings) {
  TRY_ASSIGN(DatagramSocket socket, DatagramSocket::open({settings.address}));
  return std::unique_ptr<Links>{new Links{std::move(socket), settings}};
}

Links::Links(DatagramSocket socket, Settings settings)
    : socket_{std::move(socket)},
      card_{random_id(), random_id(), socket_.endpoint().address.value, socket_.endpoint().port,
            settings.gives},
      settings_{settings},
      intake_{"", kPeersDatagram, log_, *this, socket_.receive_buffer()} {
  fmt::format_to_n(card_.name.data(), card_.name.size() - 1, "{:.60}[{}]",
                   program_invocation_short_name, getpid());
  intake_.require({&card_.pass, 1});
}

Links::Standing Links::standing_of(PeerId peer) const {
  if (const auto found = gone_.find(peer); found != gone_.end()) return found->second;
  return peers_.contains(peer) ? Standing::kPeer : Standing::kStranger;
}

std::size_t Links::best_size(PeerId peer) const {
  using namespace wire::native;
  return (peers_.at(peer).max_datagram - kHeaderSize - kRecordHeaderSize) / 8 * 8;
}

void Links::say_bye(Instant now) {
  handler_ = nullptr;
  said_bye_at_ = now;
  for (const auto& [id, peer] : peers_) send(id, std::array{bytes_in(Courtesy::kBye)});
}

bool Links::has_left(Instant now) const {
  const bool has_waited = now - kTimeToSayBye >= said_bye_at_;
  return said_bye_at_ != kNever && std::ranges::all_of(peers_, [&](const auto& each) {
           const Peer& peer = each.second;
           const std::uint64_t unacknowledged = peer.sender.pushed() - peer.sender.acknowledged();
           return unacknowledged == 0 || (has_waited && (unacknowledged == 1 || !peer.is_heard));
         });
}

void Links::meet(const Card& card) {
  const bool suits = card.gives != card_.gives || (settings_.takers_meet && card.gives == 0);
  const bool is_new = card.id != card_.id && standing_of(card.id) == Standing::kStranger;
  if (handler_ == nullptr || !card.is_usable() || !suits || !is_new || peers_.size() == kMaxPeers)
    return;
  const std::size_t max_datagram =
      std::clamp(route_to({card.address}).value_or(Route{}).max_datagram,
                 wire::native::kMinDatagram, kPeersDatagram);
  Sender sender{{.session = card_.id,
                 .format = kPeersFormat,
                 .description = {std::byte{}},
                 .max_datagram = max_datagram,
                 .max_unacknowledged_bytes = kMaxBytesOnTheWay,
                 .yields = settings_.yields}};
  sender.set_pass(card.pass);
  sender.push(std::array{bytes_in(Courtesy::kHello), card_.bytes()});
  peers_.emplace(card.id, Peer{card.endpoint(), max_datagram, std::move(sender)});
  handler_->meet(card);
}

bool Links::receive(Instant now) {
  const std::size_t count = burst_.receive(socket_);
  for (std::size_t i = 0; i < count; ++i) take(burst_.datagram(i), burst_.sender(i), now);
  for (const auto& [to, reply] : replies_) {
    std::array<std::byte, wire::native::kMinDatagram> room;
    const std::size_t size = wire::native::write(room.data(), reply.header, reply.body);
    socket_.send(std::array{Bytes{room}.first(size)}, to);
    bytes_sent_ += size;
  }
  replies_.clear();
  return part_with_the_gone(now) || count != 0;
}

void Links::take(Bytes datagram, Endpoint from, Instant now) {
  using namespace wire::native;
  const std::optional<Packet> packet = parse(datagram);
  if (!packet) return;
  if (packet->header.session == card_.id) {
    for (auto& [id, peer] : peers_) {
      if (peer.to == from) peer.sender.accept(datagram, now);
    }
    return;
  }
  const std::optional<Packet> reply =
      gone_.contains(packet->header.session)
          ? Packet{packet->header, Refusal{"it has given this process up"}}
          : intake_.accept(*packet, now);
  if (!reply || std::holds_alternative<Refusal>(packet->body)) return;
  const auto earlier = std::ranges::find(replies_, from, &std::pair<Endpoint, Packet>::first);
  (earlier != replies_.end() ? *earlier : replies_.emplace_back()) = {from, *reply};
}

wire::native::Intake::Verdict Links::verdict_on(FormatId format) {
  if (format == kPeersFormat) return {.is_accepted = true};
  return {.refusal = "its libpenstock speaks another version"};
}

std::size_t Links::events(FormatId /*format*/, std::span<const Bytes> events) {
  for (const Bytes each : events) take_message(each);
  return 0;
}

bool Links::large_event(wire::native::Intake::Seat /*seat*/,
                        const wire::native::EventLog::Entry& entry) {
  take_message(entry.record.event);
  return true;
}

void Links::take_message(Bytes message) {
  const auto kind = static_cast<Courtesy>(message.front());
  if (kind == Courtesy::kHello) {
    const std::optional<Card> card = Card::read(message.subspan(1));
    if (card && card->id == speaker_) meet(*card);
  }
  const auto found = peers_.find(speaker_);
  if (found == peers_.end() || found->second.parting) return;
  found->second.is_heard = true;
  if (kind == Courtesy::kBye) found->second.parting = "";
  if (kind == Courtesy::kPing && handler_ != nullptr) handler_->hear_ping(speaker_);
  if (static_cast<std::uint8_t>(kind) < kFirstKind || handler_ == nullptr) return;
  if (const Result<> taken = handler_->receive(speaker_, message); !taken)
    found->second.parting = taken.error().message;
}

Instant Links::transmit(Instant now) {
  Instant due = now + kPingEvery;
  for (auto& [id, peer] : peers_) {
    const bool is_idle = peer.sender.acknowledged() == peer.sender.pushed();
    if (is_idle && handler_ != nullptr && now >= peer.spoke_at + kPingEvery)
      send(id, std::array{bytes_in(Courtesy::kPing)});
    if (const std::span<const Bytes> datagrams = peer.sender.poll(now); !datagrams.empty()) {
      socket_.send(datagrams, peer.to);
      peer.spoke_at = now;
      for (const Bytes each : datagrams) bytes_sent_ += each.size();
    }
    due = std::min(due, peer.sender.deadline());
  }
  return due;
}

bool Links::part_with_the_gone(Instant now) {
  const auto has_gone = [&](const auto& each) {
    const auto& [id, peer] = each;
    std::optional<std::string> why = peer.parting;
    if (!why && peer.sender.state() == Sender::State::kRefused) why = peer.sender.refusal();
    if (!why && now - kPatience >= peer.sender.silent_since())
      why = fmt::format("it has been silent for {}", format_duration(kPatience));
    if (!why) return false;
    gone_[id] = why->empty() ? Standing::kLeft : Standing::kFailed;
    if (handler_ != nullptr) handler_->part(id, *why);
    return true;
  };
  if (std::erase_if(peers_, has_gone) == 0) return false;
  intake_.sweep(now);  // one may have died in the middle of a long message
  return true;
}

}  // namespace penstock::client
