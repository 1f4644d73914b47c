#include "wire/native/event_log.h"

#include <algorithm>

namespace penstock::wire::native {

EventLog::EventLog(std::size_t capacity, Paging paging) : bytes_{capacity / kWord * kWord, paging} {
  reservations_.reserve(kMaxReservations);
}

std::optional<MutableBytes> EventLog::reserve(std::size_t size) {
  const std::size_t whole = entry_size(size);
  if (reservations_.size() == kMaxReservations || reserved_ + whole > bytes_.size() / 2) {
    return std::nullopt;
  }
  if (!step_to_room_for(whole)) return std::nullopt;
  const std::size_t offset = std::exchange(head_offset_, head_offset_ + whole);
  head_ += whole;
  reservations_.push_back({offset, whole});
  reserved_ += whole;
  store(&bytes_[offset + whole - kWord], std::uint64_t{0}, std::endian::native);
  return MutableBytes{&bytes_[offset + kEventOffset], size};
}

std::optional<EventLog::Entry> EventLog::try_append(FormatId format, Bytes event) {
  if (event.size() <= UINT16_MAX || reservations_.empty()) return append(format, event);
  const std::optional<MutableBytes> room = reserve(event.size());
  if (!room) return std::nullopt;
  std::copy_n(event.data(), event.size(), room->begin());
  return commit(*room, format);
}

EventLog::Entry EventLog::commit(MutableBytes room, FormatId format) {
  cancel(room);
  const std::size_t offset = range_of(room).offset;
  store(&bytes_[offset], std::uint64_t{room.size()}, std::endian::native);
  Record::write_header(&bytes_[offset + kWord], format, room.size() & 0xFFFF);
  // The head has gone past it, on this lap or on the last.
  const std::size_t behind = head_offset_ - offset + (head_offset_ > offset ? 0 : bytes_.size());
  return {Place{head_ - behind}, {format, room}};
}

void EventLog::cancel(MutableBytes room) {
  const Range range = range_of(room);
  std::erase_if(reservations_, [&](Range each) { return each.offset == range.offset; });
  reserved_ -= range.size;
}

Record EventLog::at(Place place) const {
  const std::byte* start = start_of(place);
  return {Record::at(start + kWord).format,
          {start + kEventOffset, load<std::uint64_t>(start, std::endian::native)}};
}

/// Moves the head to the next free stretch of this size. A failure changes nothing.
bool EventLog::step_to_room_for(std::size_t size) {
  std::size_t offset = head_offset_;
  for (std::size_t skipped = 0; skipped + size <= bytes_.size();) {
    const auto obstacle = std::ranges::find_if(reservations_, [&](Range each) {
      return each.offset < offset + size && offset < each.offset + each.size;
    });
    if (obstacle != reservations_.end()) {
      skipped += obstacle->offset + obstacle->size - offset;
      offset = obstacle->offset + obstacle->size;
    } else if (offset + size > bytes_.size()) {
      skipped += bytes_.size() - offset;
      offset = 0;
    } else {
      head_ += skipped;
      head_offset_ = offset;
      return true;
    }
  }
  return false;
}

EventLog::Range EventLog::range_of(Bytes event) const {
  return {static_cast<std::size_t>(event.data() - bytes_.begin()) - kEventOffset,
          entry_size(event.size())};
}

}  // namespace penstock::wire::native
