#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/bytes.h"
#include "base/copy_bytes.h"
#include "base/format_id.h"

/// The packets of the native framing, as docs/protocol.md lays them out.
namespace penstock::wire::native {

inline constexpr std::uint8_t kVersion = 1;
inline constexpr std::size_t kHeaderSize = 24;
/// What a packet that carries a piece of an event or of a description has before the piece.
inline constexpr std::size_t kPieceHeaderSize = kHeaderSize + 16;
inline constexpr std::size_t kOpenHeaderSize = kPieceHeaderSize + 8;
inline constexpr std::size_t kRecordHeaderSize = 8;
/// Every path must carry datagrams of the first size, and none is longer than the second.
inline constexpr std::size_t kMinDatagram = 512;
inline constexpr std::size_t kMaxDatagram = 16'384;
inline constexpr std::size_t kMaxWindowBytes = std::size_t{1} << 20;
/// The format of a record that stands for events which never reached the appliance.
inline constexpr FormatId kGapNotice{0};
// Other records that take a number and are no events.
inline constexpr FormatId kViewNotice{1};
inline constexpr FormatId kStampNotice{2};
inline constexpr FormatId kCaughtUpNotice{3};
inline constexpr FormatId kReplayGoesOnNotice{4};
inline constexpr FormatId kPlaceNotice{5};
constexpr bool is_notice(FormatId format) { return static_cast<std::uint64_t>(format) < 16; }

/// A place in a sequence of events: an event's number, counted from 1, and a byte of that event.
struct Position {
  std::uint64_t number = 1;
  std::uint32_t offset = 0;

  friend auto operator<=>(Position, Position) = default;
};

/// The body of a place notice: where a tracked stream is in its channel's list, and whose the next
/// event is, if that lies there. The same event has the same publisher and number on any appliance.
struct Whereabouts {
  std::uint64_t term = 0;
  std::uint64_t position = 0;
  std::uint64_t publisher = 0;
  std::uint64_t number = 0;
};
static_assert(std::endian::native == std::endian::little, "a notice has those as they lie");

struct Header {
  std::uint16_t port = 0;  ///< where the stream's source address takes requests
  std::uint64_t session = 0;
  std::uint64_t number = 0;
};

/// Part of something that is `size` bytes in all.
struct Piece {
  FormatId format{};
  std::uint32_t size = 0;
  std::uint32_t offset = 0;
  Bytes bytes;

  [[nodiscard]] std::uint32_t end() const {
    return offset + static_cast<std::uint32_t>(bytes.size());
  }
};

// Both ways.
struct Events {
  Bytes records;
  std::uint32_t count = 0;
  bool are_alike = false;  ///< known to have one format and one size, as most packets' records do
};
struct Fragment : Piece {};
struct End {};

// From a publisher, and the replies.
struct Open : Piece {
  std::uint64_t channel = 0;  ///< `channel_hash` of its name
  bool is_durable = false;
};
struct Ack {
  std::uint32_t offset = 0;
  std::uint16_t window = 0;  ///< packets
  std::uint16_t max_datagram = 0;
  std::uint32_t malformed = 0;  ///< the publisher's events that were dropped as bad
  bool wants_resend = false;
  std::uint64_t stored = 0;  ///< if set, the first event that the publisher must still keep
};
/// Asks for an Ack.
struct Probe {};
struct Refusal {
  std::string_view reason;
};
/// The appliance does not know the session, a publisher's or a stream's.
struct Unknown {};

// To a subscriber, and its requests.
struct Heartbeat {};
/// A heartbeat that says that the channel's feed has stopped.
struct Stale {};
struct Description : Piece {};
/// The events before the header's number are no longer held.
struct Expired {};
struct Request {
  std::uint32_t offset = 0;
  Position until;
  std::uint16_t packets = 0;
};
struct DescriptionRequest {
  FormatId format{};
};

/// The subscriber has read all before the header's number. A causal stream answers with a stamp.
struct Progress {
  std::uint32_t window = 0;  ///< the bytes that may be on their way to it
};

/// In the order of their kinds on the wire, so a new one goes last.
using Body =
    std::variant<Events, Fragment, End, Open, Ack, Refusal, Unknown, Heartbeat, Description,
                 Expired, Request, DescriptionRequest, Stale, Probe, Progress>;

struct Packet {
  Header header;
  Body body;
};

/// Nothing unless the datagram is of this version, and all its lengths and offsets add up.
std::optional<Packet> parse(Bytes datagram);

/// Writes the packet, and returns its size. There must be room. A caller that adds records or a
/// piece's bytes itself leaves them empty here.
std::size_t write(std::byte* to, const Header& header, const Body& body);

/// Calls `visit` with each piece of `whole`, from `offset` on, for as long as it returns true.
template <typename Visit>
void for_each_piece(FormatId format, Bytes whole, std::size_t offset, std::size_t piece_size,
                    Visit visit) {
  for (; offset < whole.size(); offset += piece_size) {
    const Piece piece{format, static_cast<std::uint32_t>(whole.size()),
                      static_cast<std::uint32_t>(offset),
                      whole.subspan(offset, std::min(piece_size, whole.size() - offset))};
    if (!visit(piece)) return;
  }
}

/// The most packets to have on their way to a socket with that much buffer, as the kernel counts.
/// Linux's stock buffer holds the fewest that this gives.
constexpr std::size_t window_for(std::size_t max_datagram, std::size_t socket_buffer = 0) {
  const std::size_t stock = std::clamp<std::size_t>(96 * 1024 / max_datagram, 4, 64);
  // A NIC's driver may charge a whole page for a small packet.
  const std::size_t held = socket_buffer / std::max<std::size_t>(4 * max_datagram, 8192);
  return std::max(stock, std::min(held, kMaxWindowBytes / max_datagram));
}

std::uint64_t channel_hash(std::string_view name);

/// Stands in for the format of what a publisher has made for a derived channel.
FormatId lane_of(std::string_view channel, std::string_view schema);
constexpr bool is_lane(FormatId format) {
  return static_cast<std::uint64_t>(format) >> 32 == 0xFFFF;
}

/// One event in an `Events` packet. It is padded, so that events start at multiples of 8.
struct Record {
  FormatId format{};
  Bytes event;

  static constexpr std::size_t size_for(std::size_t event_size) {
    return kRecordHeaderSize + padded(event_size);
  }

  static Record at(const std::byte* start) {
    const auto word = load<std::uint64_t>(start, std::endian::little);
    return {FormatId{word >> 16}, {start + kRecordHeaderSize, word & 0xFFFF}};
  }

  static void write_header(std::byte* to, FormatId format, std::size_t event_size) {
    store(to, static_cast<std::uint64_t>(format) << 16 | event_size, std::endian::little);
  }

  /// Header, event and padding.
  static void write(std::byte* to, FormatId format, Bytes event) {
    store(to + size_for(event.size()) - sizeof(std::uint64_t), std::uint64_t{0},
          std::endian::native);
    write_header(to, format, event.size() & 0xFFFF);
    copy_bytes(to + kRecordHeaderSize, event);
  }

  /// The whole record, if `event` lies in one.
  static Bytes around(Bytes event) {
    return {event.data() - kRecordHeaderSize, size_for(event.size())};
  }
};

/// A gap's count is a lower bound, so it may be cut to one that cannot use up a channel's numbers.
inline constexpr std::uint64_t kMaxGapOfPublisher = std::uint64_t{1} << 32;

/// The count in a publisher's gap notice, which is 0 if it does not know.
inline std::optional<std::uint64_t> gap_of_publisher(const Record& record) {
  if (record.format != kGapNotice || record.event.size() != sizeof(std::uint64_t)) return {};
  const auto count = load<std::uint64_t>(record.event.data(), std::endian::little);
  return std::min(count, kMaxGapOfPublisher);
}

/// Calls `visit` with each record of a parsed packet.
template <typename Visit>
void for_each_record(const Events& events, Visit visit) {
  if (events.are_alike) {
    auto [format, event] = Record::at(events.records.data());
    const std::size_t stride = Record::size_for(event.size());
    for (std::size_t i = 0, count = events.count; i < count; ++i) {
      visit(Record{format, {event.data() + i * stride, event.size()}});
    }
    return;
  }
  for (std::size_t at = 0; at < events.records.size();) {
    const Record record = Record::at(&events.records[at]);
    at += Record::size_for(record.event.size());
    visit(record);
  }
}

}  // namespace penstock::wire::native
