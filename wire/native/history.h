#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/zeroed_array.h"
#include "wire/native/event_log.h"
#include "wire/packet.h"

namespace penstock::wire::native {

/// What a channel's streams have sent or are about to, in any framing: one log of events, and for
/// each stream a trail of places in it. Trails are kept in pages, of which the oldest make way.
/// Used by one thread. Allocates only when it is made.
class History {
 public:
  /// One stream's session. It starts empty, at number 1, and needs no closing.
  class Trail {
   public:
    Trail() = default;
    /// For a part of a session.
    explicit Trail(std::uint64_t first) : next_number_{first}, floor_{first} {}

    [[nodiscard]] std::uint64_t floor() const { return floor_; }
    [[nodiscard]] std::uint64_t next_number() const { return next_number_; }
    /// From now on, the events before it count as no longer held.
    void forget_before(std::uint64_t number) { floor_ = number; }

   private:
    friend class History;

    EventLog::Place* cursor_ = nullptr;
    std::uint64_t next_number_ = 1;
    std::uint64_t newest_ = 0;  ///< pages are counted from 1
    std::uint64_t name_ = 0;    ///< its first page
    std::uint64_t floor_ = 1;
  };

  class Replies {
   public:
    virtual void reply(std::uint64_t number, const Body& body) = 0;

   protected:
    ~Replies() = default;
  };

  /// What becomes of a gap notice, or an event no longer held, among a feed's events.
  enum class Missing { kEndsPacket, kIsEmpty };

  /// A fifth of the budget goes to the trails.
  explicit History(std::size_t budget, Paging paging = Paging::kDense);

  EventLog& log() { return log_; }

  void add(Trail& trail, EventLog::Place place) {
    if (trail.next_number_ % kPlacesInPage == 0 || !holds_page(trail.newest_)) [[unlikely]] {
      add_page(trail);
    }
    *trail.cursor_++ = place;
    ++trail.next_number_;
  }

  void add(Trail& trail, std::span<const EventLog::Place> places);

  [[nodiscard]] std::optional<Record> event(const Trail& trail, std::uint64_t number) const;
  /// `from` itself, or else the later number from which on the events are held.
  [[nodiscard]] std::uint64_t first_held(const Trail& trail, std::uint64_t from) const;

  /// Answers a request in the native framing for what follows `from`, or says that it has expired.
  /// Returns where it stopped.
  Position replay(const Trail& trail, Position from, const Request& request,
                  std::size_t max_datagram, Replies& replies);

  /// Writes as many of the events from `first` to `end` as fit, each after its length.
  [[nodiscard]] Blocks copy(const Trail& trail, std::uint64_t first, std::uint64_t end,
                            std::endian byte_order, Missing missing, MutableBytes to) const;

 private:
  static constexpr std::uint64_t kPlacesInPage = 64;

  /// Holds a trail's numbers from `first` to the next multiple of its size.
  struct Page {
    std::uint64_t trail = 0;
    std::uint64_t first = 0;
    std::uint64_t older = 0;  ///< in the same bucket
    std::array<EventLog::Place, kPlacesInPage> places{};
  };

  [[nodiscard]] bool holds_page(std::uint64_t id) const {
    return id != 0 && newest_page_ - id < pages_.size();
  }
  [[nodiscard]] std::uint64_t& bucket_of(const Trail& trail, std::uint64_t number) const;
  void add_page(Trail& trail);
  [[nodiscard]] const Page* page_of(const Trail& trail, std::uint64_t number) const;
  /// Calls `visit` with each event in turn, or with nothing for one that is not held, for as long
  /// as it returns true.
  template <typename Visit>
  void for_each_event(const Trail& trail, std::uint64_t first, std::uint64_t end,
                      Visit visit) const;
  Events pack(const Trail& trail, std::uint64_t first, std::uint64_t end, std::size_t room);

  EventLog log_;
  ZeroedArray<Page> pages_;
  /// A hash table of pages. A chain ends at the first page that has made way, so none is removed.
  ZeroedArray<std::uint64_t> buckets_;
  std::uint64_t newest_page_ = 0;
  std::array<std::byte, kMaxDatagram> records_{};
};

}  // namespace penstock::wire::native
