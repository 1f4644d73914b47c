#include "wire/native/event_log.h"

#include <algorithm>

namespace penstock::wire::native {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

/// An entry is the event's size, which a record's header has too few bits for, and then a record.
constexpr std::size_t entry_size(std::size_t event_size) {
  return kWord + Record::size_for(event_size);
}
constexpr std::size_t kEventOffset = entry_size(0);

}  // namespace

EventLog::EventLog(std::size_t capacity) : bytes_{capacity / kWord * kWord} {
  reservations_.reserve(kMaxReservations);
}

EventLog::Entry EventLog::append(FormatId format, Bytes event) {
  const std::size_t size = entry_size(event.size());
  const std::size_t offset = *allocate(size);
  store(&bytes_[offset + size - kWord], std::uint64_t{0}, std::endian::native);
  std::memcpy(&bytes_[offset + kEventOffset], event.data(), event.size());
  return seal({offset, size}, format, event.size());
}

std::optional<MutableBytes> EventLog::reserve(std::size_t size) {
  const std::size_t whole = entry_size(size);
  if (reservations_.size() == kMaxReservations || reserved_ + whole > bytes_.size() / 2) {
    return std::nullopt;
  }
  const std::optional<std::size_t> offset = allocate(whole);
  if (!offset) return std::nullopt;
  reservations_.push_back({*offset, whole});
  reserved_ += whole;
  store(&bytes_[*offset + whole - kWord], std::uint64_t{0}, std::endian::native);
  return MutableBytes{&bytes_[*offset + kEventOffset], size};
}

EventLog::Entry EventLog::commit(MutableBytes room, FormatId format) {
  cancel(room);
  return seal(range_of(room), format, room.size());
}

void EventLog::cancel(MutableBytes room) {
  const Range range = range_of(room);
  std::erase_if(reservations_, [&](Range each) { return each.offset == range.offset; });
  reserved_ -= range.size;
}

Record EventLog::at(Place place) const {
  const std::byte* start = &bytes_[static_cast<std::uint64_t>(place) % bytes_.size()];
  return {Record::at(start + kWord).format,
          {start + kEventOffset, load<std::uint64_t>(start, std::endian::native)}};
}

/// Moves the head past the next free stretch of this size. A failure changes nothing.
std::optional<std::size_t> EventLog::allocate(std::size_t size) {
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
      head_ += skipped + size;
      head_offset_ = offset + size;
      return offset;
    }
  }
  return std::nullopt;
}

EventLog::Range EventLog::range_of(Bytes event) const {
  return {static_cast<std::size_t>(event.data() - bytes_.begin()) - kEventOffset,
          entry_size(event.size())};
}

EventLog::Entry EventLog::seal(Range range, FormatId format, std::size_t event_size) {
  std::byte* start = &bytes_[range.offset];
  store(start, std::uint64_t{event_size}, std::endian::native);
  Record::write_header(start + kWord, format, event_size & 0xFFFF);
  // The head has gone past it, on this lap or on the last.
  const std::size_t behind = head_offset_ > range.offset
                                 ? head_offset_ - range.offset
                                 : head_offset_ + bytes_.size() - range.offset;
  return {Place{head_ - behind}, {format, {start + kEventOffset, event_size}}};
}

}  // namespace penstock::wire::native
