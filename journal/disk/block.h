#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/format_id.h"
#include "wire/packet.h"

/// A channel's journal on disk, as docs/journal-format.md lays it out.
namespace penstock::journal {

inline constexpr std::uint16_t kVersion = 1;

/// A place in a channel's list, over all its sessions and restarts. Each event, gap, and start or
/// end of a session takes one. A run of the data plane starts from the clock's nanoseconds, so
/// positions that a crash has lost are never given out again.
using Position = std::uint64_t;
inline constexpr Position kNoPosition = 0;
inline constexpr Position kNoEnd = INT64_MAX;

using WallTime = std::chrono::sys_time<std::chrono::nanoseconds>;

enum class Kind : std::uint8_t {
  // Events.
  kBigLengths = 1,  ///< each after its length, as MoldUDP64 has them
  kLittleLengths,   ///< likewise for IEX-TP
  kRecords,         ///< as the native protocol has them
  kLoose,           ///< each after a `Loose`
  // Each of these takes one position.
  kTurn,  ///< a session begins or ends
  kLost,
  kMalformed,
  kCrash,  ///< the data plane was down, and events may never have reached the disk
  // And these take none.
  kStart,
  kStop,
  kHole,  ///< ends one, which the disk was too slow for
  kMark,  ///< keeps the channel's place when older segments go
  kReceipts,
  kLandmark,
};

/// What a block holds, and where the channel then was.
struct Head {
  Position position = kNoPosition;
  std::uint64_t number = 0;  ///< the channel's: of the first event or missing one, or else the next
  std::uint64_t count = 0;
  Position session = kNoPosition;  ///< where it began
  std::uint64_t publisher = 0;     ///< the session of the one that sent the events, if any
  /// The number after the publisher's last event. In a `kStart`, where the run before ended.
  std::uint64_t reached = 0;
  std::uint32_t size = 0;
  Kind kind = Kind::kMark;
  bool is_in_session : 1 = false;
  bool is_exposed : 1 = false;  ///< a crash in this run could lose events unnoticed
  std::uint8_t unused : 6 = 0;
  wire::SessionName name{};

  [[nodiscard]] bool has_events() const { return kind <= Kind::kLoose; }
  [[nodiscard]] Position end() const {
    return position + (has_events() ? count : kind <= Kind::kCrash ? 1 : 0);
  }
  [[nodiscard]] std::uint64_t next_number() const {
    return number + (kind <= Kind::kMalformed ? count : 0);
  }
};
static_assert(sizeof(Head) == kCacheLine);

/// How far a publisher's session has been journaled.
struct PublisherMark {
  std::uint64_t session = 0;
  std::uint64_t next = 0;
};

/// Stands before an event that did not lie in a packet. Padding to 8 follows the event.
struct Loose {
  FormatId format{};
  std::uint32_t size = 0;
  /// It comes with the value of the schema's lookup, which its own channel may never have carried.
  std::uint32_t is_resolved = 0;
  std::array<std::byte, 8> resolved_text{};
};

/// Stands before each block's payload. Padding to 8 follows that.
struct Frame {
  static constexpr std::uint32_t kMagic = 0x424A'5350;  // PSJB

  std::uint32_t magic = kMagic;
  std::uint32_t version = kVersion;
  FormatId schema{};
  WallTime time;
  std::uint64_t payload_sum = 0;
  Head head;
  std::uint64_t sum = 0;

  /// It depends on the place, so that no event can pass for a frame.
  [[nodiscard]] std::uint64_t sum_at(std::uint64_t address) const;
};
static_assert(sizeof(Frame) == 104 && std::endian::native == std::endian::little);

struct Block : Frame {
  Bytes payload;
  bool is_damaged = false;  ///< in its payload
};

std::uint64_t checksum(Bytes bytes, std::uint64_t seed = 0);

template <typename T>
T plain_at(const std::byte* start) {
  T plain;
  std::memcpy(&plain, start, sizeof plain);
  return plain;
}

template <typename T>
std::vector<T> list_in(Bytes bytes) {
  std::vector<T> list(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), list.size() * sizeof(T),
              std::as_writable_bytes(std::span{list}).data());
  return list;
}

}  // namespace penstock::journal
