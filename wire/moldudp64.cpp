#include "wire/moldudp64.h"

namespace penstock::wire::moldudp64 {

std::optional<Packet> parse(Bytes datagram, Room room) {
  if (datagram.size() < kHeaderSize || datagram.size() > kMaxDatagram) return std::nullopt;
  Packet packet;
  std::memcpy(packet.session.data(), datagram.data(), packet.session.size());
  packet.first = Sequence{load_big<std::uint64_t>(&datagram[10])};
  std::size_t count = load_big<std::uint16_t>(&datagram[18]);
  packet.ends_session = count == kEndOfSession;
  if (packet.ends_session) count = 0;
  if (packet.first < kFirstSequence || packet.first > kMaxSequence || count > kMaxEvents) {
    return std::nullopt;
  }
  if (!list_events<std::endian::big>(datagram, kHeaderSize, room.first(count))) return std::nullopt;
  packet.events = room.first(count);
  return packet;
}

std::optional<Request> parse_request(Bytes datagram) {
  // Filled in where it is returned: a copy would wait for these narrow stores, in every request.
  std::optional<Request> request;
  if (datagram.size() != kHeaderSize) return request;
  const Sequence first{load_big<std::uint64_t>(&datagram[10])};
  const auto count = load_big<std::uint16_t>(&datagram[18]);
  if (first < kFirstSequence || first > kMaxSequence || count == 0) return request;
  Request& fields = request.emplace(Request{.first = first, .count = count});
  std::memcpy(fields.session.data(), datagram.data(), fields.session.size());
  return request;
}

}  // namespace penstock::wire::moldudp64
