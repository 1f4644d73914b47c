#include "wire/iextp.h"

#include <charconv>

namespace penstock::wire::iextp {

std::optional<Packet> parse(Bytes datagram, Room room) {
  if (datagram.size() < kHeaderSize || datagram.size() > kMaxDatagram) return std::nullopt;
  const Header header = read_header(datagram);
  if (datagram[0] != kVersion || header.payload_length != datagram.size() - kHeaderSize ||
      header.first < kFirstSequence || header.first >= kMaxSequence || header.count > kMaxEvents) {
    return std::nullopt;
  }
  const std::span<Bytes> events = room.first(header.count);
  if (!list_events<kByteOrder>(datagram, kHeaderSize, events)) return std::nullopt;
  return Packet{.session = session_name(header.session), .first = header.first, .events = events};
}

Header read_header(Bytes datagram) {
  return {.protocol = load<std::uint16_t>(&datagram[2], kByteOrder),
          .channel = load<std::uint32_t>(&datagram[4], kByteOrder),
          .session = load<std::uint32_t>(&datagram[8], kByteOrder),
          .payload_length = load<std::uint16_t>(&datagram[12], kByteOrder),
          .count = load<std::uint16_t>(&datagram[14], kByteOrder),
          .stream_offset = load<std::uint64_t>(&datagram[16], kByteOrder),
          .first = Sequence{load<std::uint64_t>(&datagram[24], kByteOrder)},
          .send_time = Duration{load<std::uint64_t>(&datagram[32], kByteOrder)}};
}

void write_header(std::byte* to, const Header& header) {
  to[0] = kVersion;
  to[1] = std::byte{0};
  store(to + 2, header.protocol, kByteOrder);
  store(to + 4, header.channel, kByteOrder);
  store(to + 8, header.session, kByteOrder);
  store(to + 12, header.payload_length, kByteOrder);
  store(to + 14, header.count, kByteOrder);
  store(to + 16, header.stream_offset, kByteOrder);
  store(to + 24, number_of(header.first), kByteOrder);
  store(to + 32, static_cast<std::uint64_t>(header.send_time.count()), kByteOrder);
}

SessionName session_name(std::uint32_t id) {
  SessionName name{};
  name.fill(' ');
  std::to_chars(name.data(), name.data() + name.size(), id);
  return name;
}

std::uint32_t session_id(const SessionName& name) {
  std::uint32_t id = 0;
  std::from_chars(name.data(), name.data() + name.size(), id);
  return id;
}

}  // namespace penstock::wire::iextp
