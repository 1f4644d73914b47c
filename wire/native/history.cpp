#include "wire/native/history.h"

#include <algorithm>
#include <utility>

namespace penstock::wire::native {

History::History(std::size_t budget)
    : log_{budget - budget / 5}, pages_{budget / 5 / sizeof(Page)} {}

History::Page& History::add_page(Trail& trail) {
  const std::uint64_t id = ++newest_page_;
  if (Page* previous = find(trail.newest_)) previous->next = id;
  Page& page = *find(id);
  page.first = trail.next_number_;
  page.previous = std::exchange(trail.newest_, id);
  page.next = 0;
  return page;
}

/// The page with the number, or else the trail's oldest, if it has any left.
const History::Page* History::turn_to(Trail& trail, std::uint64_t number) const {
  const Page* newest = find(trail.newest_);
  if (newest == nullptr) return nullptr;
  const Page* page = find(trail.bookmark_);
  if (page == nullptr || number > (page->first + newest->first) / 2) {
    trail.bookmark_ = trail.newest_;
    page = newest;
  }
  for (;;) {
    if (number >= page->first && number < page->end()) return page;
    const std::uint64_t neighbour = number < page->first ? page->previous : page->next;
    if (find(neighbour) == nullptr) return page;
    trail.bookmark_ = neighbour;
    page = find(neighbour);
  }
}

std::optional<Record> History::event(Trail& trail, std::uint64_t number) const {
  const Page* page = turn_to(trail, number);
  if (page == nullptr || number < page->first) return std::nullopt;
  const EventLog::Place place = page->places.at(number - page->first);
  return log_.holds(place) ? std::optional{log_.at(place)} : std::nullopt;
}

std::uint64_t History::first_held(Trail& trail, std::uint64_t from) const {
  for (const Page* page = turn_to(trail, from); page != nullptr; page = find(page->next)) {
    const std::uint64_t end = std::min(page->end(), trail.next_number_);
    if (!log_.holds(page->places.at(end - 1 - page->first))) continue;
    for (std::uint64_t number = std::max(from, page->first); number < end; ++number) {
      if (log_.holds(page->places.at(number - page->first))) return number;
    }
  }
  return trail.next_number_;
}

/// As many events in a row as fit in one packet.
Events History::pack(Trail& trail, std::uint64_t first, std::uint64_t end, std::size_t room) {
  std::size_t size = 0;
  std::uint32_t count = 0;
  for (; first + count < end; ++count) {
    const std::optional<Record> record = event(trail, first + count);
    if (!record || size + Record::size_for(record->event.size()) > room) break;
    const Bytes whole = Record::around(record->event);
    std::memcpy(&records_.at(size), whole.data(), whole.size());
    size += whole.size();
  }
  return {{records_.data(), size}, count};
}

void History::replay(Trail& trail, Position from, const Request& request, std::size_t max_datagram,
                     Replies& replies) {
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
                       return --budget != 0 && Position{from.number, piece.end()} < until;
                     });
      from = {from.number + 1};
    }
  }
}

}  // namespace penstock::wire::native
