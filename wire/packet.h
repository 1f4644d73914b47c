#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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

/// In every framing of a feed, each event follows its length, in this many bytes.
inline constexpr std::size_t kLengthSize = 2;
inline constexpr std::size_t kMaxDatagram = 65'507;
inline constexpr std::size_t kMaxEvents = kMaxDatagram / kLengthSize;
/// Leaves room above it, so that no sum of sequence numbers overflows.
inline constexpr Sequence kMaxSequence{std::uint64_t{1} << 63};

/// An event of a feed's packet, with the length before it.
inline Bytes with_length(Bytes event) {
  return {event.data() - kLengthSize, event.data() + event.size()};
}

/// Some events that have been written side by side, each after its length.
struct Blocks {
  std::uint16_t count = 0;
  std::size_t size = 0;
};

/// Where a packet's events are listed.
using Room = std::span<Bytes, kMaxEvents>;

/// Lists in `events` those that follow a header. Returns whether they fill the datagram exactly.
template <std::endian kOrder>
bool list_events(Bytes datagram, std::size_t header_size, std::span<Bytes> events) {
  std::size_t at = header_size;
  for (Bytes& event : events) {
    if (at + kLengthSize > datagram.size()) return false;
    const std::size_t length = load<std::uint16_t>(&datagram[at], kOrder);
    event = {datagram.data() + at + kLengthSize, length};
    at += kLengthSize + length;
  }
  return at == datagram.size();
}

}  // namespace penstock::wire
