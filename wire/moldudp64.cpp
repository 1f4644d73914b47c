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

}  // namespace penstock::wire::moldudp64
