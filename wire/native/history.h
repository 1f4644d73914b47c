#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/zeroed_array.h"
#include "wire/native/event_log.h"

namespace penstock::wire::native {

/// What a channel's streams have sent, so that it can be sent again: one log of events, and for
/// each stream a trail of places in it. Trails are kept in pages, of which the oldest make way.
/// Used by one thread. Allocates only when it is made.
class History {
 public:
  /// One stream's session. It starts empty, at number 1, and needs no closing.
  class Trail {
   public:
    [[nodiscard]] std::uint64_t next_number() const { return next_number_; }

   private:
    friend class History;

    std::uint64_t next_number_ = 1;
    std::uint64_t newest_ = 0;    ///< pages are counted from 1
    std::uint64_t bookmark_ = 0;  ///< where the last search ended; the next is likely near
  };

  class Replies {
   public:
    virtual void reply(std::uint64_t number, const Body& body) = 0;

   protected:
    ~Replies() = default;
  };

  /// A fifth of the budget goes to the trails.
  explicit History(std::size_t budget);

  EventLog& log() { return log_; }

  void add(Trail& trail, EventLog::Place place) {
    Page* page = find(trail.newest_);
    if (page == nullptr || trail.next_number_ == page->end()) [[unlikely]] {
      page = &add_page(trail);
    }
    page->places[trail.next_number_++ - page->first] = place;
  }

  /// Answers a request for what follows `from`, or says that it has expired.
  void replay(Trail& trail, Position from, const Request& request, std::size_t max_datagram,
              Replies& replies);

 private:
  struct Page {
    std::uint64_t first = 0;
    std::uint64_t previous = 0;
    std::uint64_t next = 0;
    std::array<EventLog::Place, 125> places{};

    [[nodiscard]] std::uint64_t end() const { return first + places.size(); }
  };

  /// Null for a page that has made way.
  [[nodiscard]] Page* find(std::uint64_t id) const {
    return id != 0 && newest_page_ - id < pages_.size() ? &pages_[id % pages_.size()] : nullptr;
  }

  Page& add_page(Trail& trail);
  const Page* turn_to(Trail& trail, std::uint64_t number) const;
  std::optional<Record> event(Trail& trail, std::uint64_t number) const;
  std::uint64_t first_held(Trail& trail, std::uint64_t from) const;
  Events pack(Trail& trail, std::uint64_t first, std::uint64_t end, std::size_t room);

  EventLog log_;
  ZeroedArray<Page> pages_;
  std::uint64_t newest_page_ = 0;
  std::array<std::byte, kMaxDatagram> records_{};
};

}  // namespace penstock::wire::native
