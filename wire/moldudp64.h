#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "wire/packet.h"

/// Nasdaq's framing. It is big-endian, the events' lengths included.
namespace penstock::wire::moldudp64 {

using wire::kLengthSize;
using wire::kMaxDatagram;
using wire::kMaxEvents;

inline constexpr std::size_t kHeaderSize = 20;
inline constexpr std::uint16_t kEndOfSession = 0xFFFF;

/// Takes a datagram apart, listing its events in `room`. Nothing is returned unless the whole
/// datagram is well formed, since rubbish must not pass for a new session.
std::optional<Packet> parse(Bytes datagram, Room room);

/// Asks for events again. On the wire it is a header alone.
struct Request {
  SessionName session{};
  Sequence first{};
  std::uint16_t count = 0;
};

std::optional<Request> parse_request(Bytes datagram);

/// `count` is the number of events, 0 in a heartbeat, or `kEndOfSession`.
inline void write_header(std::byte* to, const SessionName& session, Sequence first,
                         std::uint16_t count) {
  std::memcpy(to, session.data(), session.size());
  store_big(to + 10, number_of(first));
  store_big(to + 18, count);
}

}  // namespace penstock::wire::moldudp64
