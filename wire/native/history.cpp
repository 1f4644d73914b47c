#include "wire/native/history.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace penstock::wire::native {

History::History(std::size_t budget, Paging paging)
    : log_{budget - budget / 5, paging},
      pages_{budget / 5 / (sizeof(Page) + sizeof(std::uint64_t)), paging},
      buckets_{std::bit_floor(pages_.size()), paging} {}

std::uint64_t& History::bucket_of(const Trail& trail, std::uint64_t number) const {
  const std::uint64_t start = trail.name_ * kGoldenSpread >> 32;
  return buckets_[(start + number / kPlacesInPage) & (buckets_.size() - 1)];
}

void History::add(Trail& trail, std::span<const EventLog::Place> places) {
  while (!places.empty()) {
    const std::size_t used = trail.next_number_ % kPlacesInPage;
    if (used == 0 || !holds_page(trail.newest_)) add_page(trail);
    const std::size_t count = std::min(places.size(), kPlacesInPage - used);
    trail.cursor_ = std::copy_n(places.begin(), count, trail.cursor_);
    trail.next_number_ += count;
    places = places.subspan(count);
  }
}

void History::add_page(Trail& trail) {
  trail.newest_ = ++newest_page_;
  if (trail.name_ == 0) trail.name_ = trail.newest_;
  Page& page = pages_[trail.newest_ % pages_.size()];
  page.trail = trail.name_;
  page.first = trail.next_number_;
  page.older = std::exchange(bucket_of(trail, page.first), trail.newest_);
  trail.cursor_ = &page.places[page.first % kPlacesInPage];

  // Pages were last used a whole history ago, and so have left the cache.
  constexpr std::size_t kPagesAhead = 4;
  const auto* later =
      reinterpret_cast<const std::byte*>(std::min(&page + kPagesAhead, pages_.end()));
  for (std::size_t at = 0; at < sizeof(Page); at += kCacheLine) __builtin_prefetch(later + at, 1);
}

const History::Page* History::page_of(const Trail& trail, std::uint64_t number) const {
  for (std::uint64_t id = bucket_of(trail, number); holds_page(id);) {
    const Page& page = pages_[id % pages_.size()];
    if (page.trail == trail.name_ && page.first / kPlacesInPage == number / kPlacesInPage) {
      return &page;
    }
    id = page.older;
  }
  return nullptr;
}

template <typename Visit>
void History::for_each_event(const Trail& trail, std::uint64_t first, std::uint64_t end,
                             Visit visit) const {
  constexpr std::uint64_t kAhead = 4;
  const Page* page = nullptr;
  for (std::uint64_t number = first; number < std::min(end, trail.next_number_); ++number) {
    const std::size_t at = number % kPlacesInPage;
    if (number == first || at == 0) page = page_of(trail, number);
    const bool is_held = page != nullptr && number >= std::max(page->first, trail.floor_) &&
                         log_.holds(page->places[at]);
    if (is_held && at + kAhead < kPlacesInPage) log_.prefetch(page->places[at + kAhead]);
    if (!visit(is_held ? std::optional{log_.at(page->places[at])} : std::nullopt)) return;
  }
}

std::optional<Record> History::event(const Trail& trail, std::uint64_t number) const {
  std::optional<Record> found;
  for_each_event(trail, number, number + 1, [&](const std::optional<Record>& record) {
    found = record;
    return false;
  });
  return found;
}

std::uint64_t History::first_held(const Trail& trail, std::uint64_t from) const {
  if (from >= trail.next_number_ || event(trail, from)) return from;
  std::uint64_t held = trail.next_number_;
  for (std::uint64_t gone = from; held - gone > 1;) {
    const std::uint64_t middle = gone + (held - gone) / 2;
    (event(trail, middle) ? held : gone) = middle;
  }
  return held;
}

/// As many events in a row as fit in one packet.
Events History::pack(const Trail& trail, std::uint64_t first, std::uint64_t end, std::size_t room) {
  std::size_t size = 0;
  std::uint32_t count = 0;
  for_each_event(trail, first, end, [&](const std::optional<Record>& record) {
    if (!record || size + Record::size_for(record->event.size()) > room) return false;
    const Bytes whole = Record::around(record->event);
    std::memcpy(&records_.at(size), whole.data(), whole.size());
    size += whole.size();
    ++count;
    return true;
  });
  return {{records_.data(), size}, count};
}

Position History::replay(const Trail& trail, Position from, const Request& request,
                         std::size_t max_datagram, Replies& replies) {
  const Position until = std::min(request.until, Position{trail.next_number_});
  const std::uint64_t end = until.number + (until.offset != 0 ? 1 : 0);
  std::size_t budget = std::min<std::size_t>(request.packets, window_for(max_datagram));
  while (from < until && budget != 0) {
    const std::optional<Record> record = event(trail, from.number);
    if (!record) {
      from = {first_held(trail, from.number)};
      replies.reply(from.number, Expired{});
      --budget;
    } else if (const Events events = pack(trail, from.number, end, max_datagram - kHeaderSize);
               events.count != 0) {
      replies.reply(from.number, events);
      from = {from.number + events.count};
      --budget;
    } else {
      for_each_piece(record->format, record->event, from.offset, max_datagram - kPieceHeaderSize,
                     [&](const Piece& piece) {
                       replies.reply(from.number, Fragment{piece});
                       from.offset = piece.end();
                       return --budget != 0 && from < until;
                     });
      if (from.offset >= record->event.size()) from = {from.number + 1};
    }
  }
  return from;
}

Blocks History::copy(const Trail& trail, std::uint64_t first, std::uint64_t end,
                     std::endian byte_order, Missing missing, MutableBytes to) const {
  // Events make way in their order, so the last speaks for all of a packet of empty ones.
  const std::uint64_t most = std::min(end - first, to.size() / kLengthSize);
  if (missing == Missing::kIsEmpty && most != 0 && !event(trail, first + most - 1)) {
    std::ranges::fill(to.first(most * kLengthSize), std::byte{});
    return {.count = static_cast<std::uint16_t>(most), .size = most * kLengthSize};
  }
  Blocks copied;
  for_each_event(trail, first, end, [&](const std::optional<Record>& record) {
    const bool is_event = record && record->format != kGapNotice;
    const Bytes event = is_event ? record->event : Bytes{};
    if ((!is_event && missing == Missing::kEndsPacket) ||
        copied.size + kLengthSize + event.size() > to.size()) {
      return false;
    }
    store(&to[copied.size], static_cast<std::uint16_t>(event.size()), byte_order);
    std::copy_n(event.data(), event.size(), &to[copied.size] + kLengthSize);
    copied.size += kLengthSize + event.size();
    ++copied.count;
    return true;
  });
  return copied;
}

}  // namespace penstock::wire::native
