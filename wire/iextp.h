#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "wire/packet.h"

/// IEX's framing, version 1. It is little-endian, the events' lengths included. A packet with no
/// events is a heartbeat, and none ends a session.
namespace penstock::wire::iextp {

inline constexpr std::size_t kHeaderSize = 40;
inline constexpr std::endian kByteOrder = std::endian::little;
inline constexpr std::byte kVersion{1};

struct Header {
  std::uint16_t protocol = 0;  ///< what the events are, such as 0x8003 for TOPS 1.6
  std::uint32_t channel = 0;
  std::uint32_t session = 0;
  std::uint16_t payload_length = 0;  ///< the bytes after the header
  std::uint16_t count = 0;
  std::uint64_t stream_offset = 0;  ///< the payload sent earlier in the session
  Sequence first{};
  Duration send_time{};  ///< since the Unix epoch

  friend bool operator==(const Header&, const Header&) = default;
};

/// Takes a datagram apart, listing its events in `room`. Nothing is returned unless the whole
/// datagram is well formed.
std::optional<Packet> parse(Bytes datagram, Room room);

/// The datagram must have `kHeaderSize` bytes, as any has that was parsed or accepted.
Header read_header(Bytes datagram);
void write_header(std::byte* to, const Header& header);

/// A session's name is its id in decimal, which always fits.
SessionName session_name(std::uint32_t id);
/// The id that `session_name` was given.
std::uint32_t session_id(const SessionName& name);

}  // namespace penstock::wire::iextp
