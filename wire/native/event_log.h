#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/zeroed_array.h"
#include "wire/native/packet.h"

namespace penstock::wire::native {

/// A channel's latest events, each kept once however many streams got it. The oldest make way.
///
/// A fragmented event is put together in the room where it will stay, and the log steps over that
/// room meanwhile. So reassembly has the log's budget, and costs no copy of its own.
/// Used by one thread. Allocates only when it is made.
class EventLog {
 public:
  /// Counts the bytes ever written, so a place is never used twice.
  enum class Place : std::uint64_t {};

  struct Entry {
    Place place{};
    /// Up to `kMaxDatagram` bytes, the event lies in a whole record, ready to be sent.
    Record record;
  };

  static constexpr std::size_t kMaxReservations = 32;

  /// `capacity` is at least 8 MiB, so that reservations always leave room for a small event.
  explicit EventLog(std::size_t capacity, Paging paging = Paging::kSparse);

  /// The event has at most 65,535 bytes, unless no room is reserved.
  Entry append(FormatId format, Bytes event) {
    const std::size_t size = entry_size(event.size());
    if (head_offset_ + size > bytes_.size() || !reservations_.empty()) [[unlikely]] {
      step_to_room_for(size);
    }
    std::byte* const start = &bytes_[head_offset_];
    __builtin_prefetch(start + kWriteAhead, 1);
    store(start, std::uint64_t{event.size()}, std::endian::native);
    Record::write(start + kWord, format, event);
    head_offset_ += size;
    return {Place{std::exchange(head_, head_ + size)},
            {format, {start + kEventOffset, event.size()}}};
  }

  /// The same for any event. Nothing while reservations hold too much of the log.
  std::optional<Entry> try_append(FormatId format, Bytes event);

  /// Room for an event to come, or nothing while reservations hold half of the log.
  std::optional<MutableBytes> reserve(std::size_t size);
  Entry commit(MutableBytes room, FormatId format);
  void cancel(MutableBytes room);

  [[nodiscard]] bool holds(Place place) const {
    return head_ - static_cast<std::uint64_t>(place) <= bytes_.size();
  }
  [[nodiscard]] Record at(Place place) const;
  void prefetch(Place place) const { __builtin_prefetch(start_of(place)); }

 private:
  /// An entry is the event's size, which a record's header has too few bits for, and then a record.
  static constexpr std::size_t kWord = sizeof(std::uint64_t);
  static constexpr std::size_t kEventOffset = kWord + kRecordHeaderSize;
  static constexpr std::size_t kWriteAhead = 512;

  static constexpr std::size_t entry_size(std::size_t event_size) {
    return kWord + Record::size_for(event_size);
  }
  [[nodiscard]] const std::byte* start_of(Place place) const {
    return &bytes_[static_cast<std::uint64_t>(place) % bytes_.size()];
  }

  struct Range {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  bool step_to_room_for(std::size_t size);
  [[nodiscard]] Range range_of(Bytes event) const;

  ZeroedArray<std::byte> bytes_;
  std::uint64_t head_ = 0;
  std::size_t head_offset_ = 0;
  std::vector<Range> reservations_;
  std::size_t reserved_ = 0;
};

}  // namespace penstock::wire::native
