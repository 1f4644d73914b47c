#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/bytes.h"

namespace penstock::wire {

using SessionName = std::array<char, 10>;

/// The name without its padding, and with `?` for each byte that is not printable ASCII.
std::string to_string(const SessionName& name);

/// The place of an event in its session, counted from 1.
enum class Sequence : std::uint64_t {};

constexpr std::uint64_t number_of(Sequence sequence) {
  return static_cast<std::uint64_t>(sequence);
}
constexpr Sequence operator+(Sequence sequence, std::uint64_t events) {
  return Sequence{number_of(sequence) + events};
}
constexpr std::uint64_t operator-(Sequence later, Sequence earlier) {
  return number_of(later) - number_of(earlier);
}

inline constexpr Sequence kFirstSequence{1};

/// A datagram of a sequenced feed, taken apart. One with no events is a heartbeat.
struct Packet {
  SessionName session{};
  Sequence first{};
  std::span<const Bytes> events;
  bool ends_session = false;

  [[nodiscard]] Sequence end() const { return first + events.size(); }
};

namespace moldudp64 {

inline constexpr std::size_t kHeaderSize = 20;
/// Each event follows its length, in this many big-endian bytes.
inline constexpr std::size_t kLengthSize = 2;
inline constexpr std::uint16_t kEndOfSession = 0xFFFF;
inline constexpr std::size_t kMaxDatagram = 65'507;
inline constexpr std::size_t kMaxEvents = (kMaxDatagram - kHeaderSize) / kLengthSize;

using Room = std::span<Bytes, kMaxEvents>;

/// Takes a datagram apart, listing its events in `room`. Nothing is returned unless the whole
/// datagram is well formed, since rubbish must not pass for a new session.
std::optional<Packet> parse(Bytes datagram, Room room);

/// `count` is the number of events, 0 in a heartbeat, or `kEndOfSession`.
inline void write_header(std::byte* to, const SessionName& session, Sequence first,
                         std::uint16_t count) {
  std::memcpy(to, session.data(), session.size());
  store_big(to + 10, number_of(first));
  store_big(to + 18, count);
}

}  // namespace moldudp64
}  // namespace penstock::wire
