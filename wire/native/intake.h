#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/counter.h"
#include "base/zeroed_array.h"
#include "wire/native/event_log.h"

namespace penstock::wire::native {

/// The appliance's end of a channel's publishers, with no socket or clock. It takes each one's
/// events once and in order, and says how much more each may send. A packet that comes early is
/// dropped and asked for again, so nothing is held but the events that are being put together.
/// Used by one thread. Allocates only when it is made.
class Intake {
 public:
  static constexpr std::size_t kMaxPublishers = 1024;
  /// A publisher that is silent for this long loses its unfinished event, and may lose its seat.
  static constexpr Duration kPatience = std::chrono::seconds{2};

  /// A publisher's place in the table, while it has one.
  using Seat = std::size_t;

  struct Verdict {
    bool is_accepted = false;
    std::string_view refusal;  ///< empty too while the format has not been judged
  };

  /// How far the channel's journal has got, or its copies in a cluster, each in its own positions.
  struct Storage {
    std::uint64_t position = 0;
    std::uint64_t synced = 0;
    std::size_t room = 0;  ///< the largest event that it is sure to keep
  };

  class Sink {
   public:
    /// Nothing without a journal.
    [[nodiscard]] virtual std::optional<Storage> storage() const { return std::nullopt; }
    /// Nothing unless other appliances of a cluster must have an event before it is safe.
    [[nodiscard]] virtual std::optional<Storage> copies() const { return std::nullopt; }
    /// A durable publisher waits for all that has been taken.
    virtual void hurry_storage() {}
    /// What follows is a publisher's, from that number of its session on.
    virtual void attribute(std::uint64_t /*session*/, std::uint64_t /*number*/,
                           bool /*is_durable*/) {}
    /// A publisher has left with so many events that were never taken.
    virtual void note_untaken(std::uint64_t /*count*/) {}
    virtual Verdict verdict_on(FormatId format) = 0;
    /// Asks for a verdict, which may take any time. The publisher repeats itself meanwhile.
    virtual void submit(FormatId format, Bytes description) = 0;

    /// The events lie in records of the packet being accepted. Returns how many were bad.
    virtual std::size_t events(FormatId format, std::span<const Bytes> events) = 0;
    /// A record that is not in its publisher's format, or an empty one for fragments that make no
    /// sense. Returns false if it is bad.
    virtual bool other_record(const Record& record) = 0;

    /// The next bytes of a publisher's large event, where they lie in the packet being accepted.
    virtual void fragment(Seat seat, Bytes bytes) = 0;
    /// All its fragments have come. Returns false if it is bad.
    virtual bool large_event(Seat seat, const EventLog::Entry& entry) = 0;
    virtual void abandon_large_event(Seat seat) = 0;

   protected:
    ~Sink() = default;
  };

  struct Counters {
    Counter packets;
    Counter malformed_packets;
    Counter duplicates;  ///< events
    Counter early_packets;
    Counter refusals;
    Counter abandoned;
    Counter publishers;
  };

  /// A larger `socket_buffer` than the stock one gives a larger window.
  Intake(std::string_view channel, std::size_t max_datagram, EventLog& log, Sink& sink,
         std::size_t socket_buffer = 0);

  /// From now on a publisher needs one of these, unless there are none. They must last until the
  /// next call. Those who came in by another lose their seats.
  void require(std::span<const std::uint64_t> passes);

  /// A session's events before `next` were taken before a restart, and are not taken again. This
  /// one allocates.
  void remember(std::uint64_t session, std::uint64_t next) { earlier_[session] = next; }

  /// Returns the reply, if one is due. A later one to the same publisher may take its place.
  std::optional<Packet> accept(const Packet& packet, Instant now);

  /// Frees what silent publishers hold. Call it now and then.
  void sweep(Instant now);
  /// Has every publisher open again, from its first event that is not safe.
  void forget_publishers();

  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  /// Its events before `number` are safe once the journal and the copies have got so far.
  struct Promise {
    std::uint64_t number = 0;
    std::uint64_t in_journal = 0;
    std::uint64_t in_copies = 0;
  };

  struct Publisher {
    FormatId format{};
    Position next;
    std::uint64_t pass = 0;
    MutableBytes room;  ///< for the large event that is under way
    std::uint32_t malformed = 0;
    std::uint64_t round = 0;  ///< the last in which it sent
    Instant last_heard;

    bool is_durable = false;
    std::uint64_t stored = 0;
    // The older is kept until it is met, or a busy publisher would chase the sync for ever.
    Promise older;
    Promise latest;
  };

  struct LockedOut {
    std::uint64_t session = 0;
    Publisher publisher;
  };

  std::optional<Body> open(const Header& header, const Open& piece, Instant now);
  Publisher resume(const Header& header, const Open& piece);
  [[nodiscard]] bool is_valid(std::uint64_t pass) const;
  void assemble(const Open& piece);
  std::optional<Seat> find_free_seat(Instant now);
  std::optional<Seat> seat_of(std::uint64_t session);
  void vacate(Seat seat);

  bool take(Publisher& publisher, std::uint64_t first, const Events& events);
  bool take(Seat seat, std::uint64_t number, const Fragment& fragment);
  [[nodiscard]] bool has_room_for(const Publisher& publisher, const Body& body) const;
  std::uint64_t stored_of(Publisher& publisher);
  void abandon(Seat seat);
  std::uint16_t window_of(Publisher& publisher, Instant now);

  std::uint64_t channel_;  ///< the pass, where none is required
  std::span<const std::uint64_t> passes_;
  std::size_t max_datagram_;
  std::size_t window_;
  EventLog& log_;
  Sink& sink_;

  std::vector<std::uint64_t> sessions_;  ///< for each seat; 0 where it is free
  std::vector<Publisher> publishers_;
  Seat latest_ = 0;
  std::vector<LockedOut> locked_out_;  ///< by a change of passes, the earliest first
  std::map<std::uint64_t, std::uint64_t> earlier_;

  // The window is shared among those who sent in this round or the last.
  std::uint64_t round_ = 1;
  Instant round_ends_;
  std::size_t busy_now_ = 0;
  std::size_t busy_before_ = 0;

  FormatId described_{};
  std::size_t described_size_ = 0;
  ZeroedArray<std::byte> description_{kMaxDescriptionSize};
  ZeroedArray<Bytes> events_{kMaxDatagram / Record::size_for(1)};
  Counters counters_;
};

}  // namespace penstock::wire::native
