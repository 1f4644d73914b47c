#include "wire/moldudp64.h"

#include <algorithm>

namespace penstock::wire {

std::string to_string(const SessionName& name) {
  std::string text{name.begin(), name.end()};
  text.erase(text.find_last_not_of(std::string_view{" \0", 2}) + 1);
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

namespace moldudp64 {
namespace {

// Leaves room above it, so that no sum of sequence numbers overflows.
constexpr Sequence kMaxSequence{std::uint64_t{1} << 63};

}  // namespace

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

  std::size_t at = kHeaderSize;
  for (Bytes& event : room.first(count)) {
    if (at + kLengthSize > datagram.size()) return std::nullopt;
    const std::size_t length = load_big<std::uint16_t>(&datagram[at]);
    event = {datagram.data() + at + kLengthSize, length};
    at += kLengthSize + length;
  }
  if (at != datagram.size()) return std::nullopt;
  packet.events = room.first(count);
  return packet;
}

}  // namespace moldudp64
}  // namespace penstock::wire
