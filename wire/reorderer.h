#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/clock.h"
#include "base/counter.h"
#include "wire/held_packets.h"
#include "wire/holes.h"
#include "wire/session.h"

namespace penstock::wire {

/// Later than any event.
inline constexpr Sequence kNoBarrier{UINT64_MAX};

/// Puts the packets of one session after another in order: passes each event on once, makes early
/// packets wait, and gives up gaps. Used by one thread. Allocates only when it is made.
class Reorderer {
 public:
  enum class Origin {
    kDatagram,  ///< the events lie in the datagram that has just arrived
    kHeld,      ///< they lie in a copy, which is gone once the sink returns
  };

  class Sink {
   public:
    /// It may set a barrier.
    virtual void begin_session(const SessionName& name, Sequence first) = 0;
    /// Never empty. Each event lies just after its length, in the framing's byte order.
    virtual void events(Sequence first, std::span<const Bytes> events, Origin origin) = 0;
    virtual void gap(Sequence first, std::uint64_t count) = 0;
    virtual void end_session() = 0;
    /// What waits is about to be passed on, whatever the barrier and the timeouts.
    virtual void cut_short() {}

   protected:
    ~Sink() = default;
  };

  struct Settings {
    plant::Framing framing = plant::Framing::kMoldUdp64;  ///< or IEX-TP
    std::size_t lines = 1;
    Duration gap_timeout = std::chrono::milliseconds{50};
    /// Room for packets that wait. When it runs out they are set aside if repairs are coming in,
    /// and otherwise the gap is given up early.
    std::size_t reorder_bytes = std::size_t{64} << 20;
    bool from_start = false;    ///< a session counts from number 1, wherever it is first seen
    bool gives_up_gaps = true;  ///< or else leaves that to its owner
  };

  /// Once nothing waits, `received` is `sequenced` + `duplicates` + `other_session` + `refetched`.
  struct Counters {
    Counter packets;
    Counter malformed_packets;
    Counter heartbeats;
    Counter sessions;
    // The rest count events.
    Counter received;  ///< in well-formed packets
    Counter sequenced;
    Counter duplicates;     ///< also those that came after their gap was given up
    Counter other_session;  ///< stragglers from an earlier session, and strays
    Counter refetched;      ///< found no room to wait, and are missing again
    Counter lost;           ///< never received
  };

  Reorderer(const Settings& settings, Sink& sink, Counters& counters);

  [[nodiscard]] const Session& session() const { return session_; }
  Holes& holes() { return holes_; }
  [[nodiscard]] const Holes& holes() const { return holes_; }

  /// First passes on all that waits in the session before, and ends that.
  void begin_session(const SessionName& name, Sequence first, Instant now);
  /// Takes up a session that was under way, before any packet. The sink is not told.
  void resume(const SessionName& name, Sequence next);
  /// Has the session count from another number. It must not have passed an event yet.
  void move_start(Sequence first, Instant now);

  /// Both return how many of the events had not come before.
  std::uint64_t accept(const Packet& packet, Bytes datagram, Origin origin, Instant now);
  std::uint64_t accept_repair(const Packet& packet, Bytes datagram, Instant now);

  /// Passes on no event from this number on, until the next call.
  void set_barrier(Sequence barrier);
  [[nodiscard]] bool is_at_barrier() const { return session_.next() == barrier_; }
  [[nodiscard]] bool has_waiting() const { return !waiting_.empty(); }

  /// Where the hole at the next number ends, and when it times out. A packet must be waiting.
  [[nodiscard]] Sequence hole_end() const { return waiting_.lowest_number(); }
  [[nodiscard]] Instant hole_timeout() const {
    // An owner that gives gaps up needs the rest of the room while it agrees on this one.
    const bool is_pressed = !gives_up_gaps_ && waiting_.is_mostly_full();
    const Instant since = is_pressed ? Instant::min() : waiting_.earliest_arrival();
    return std::max(since, repaired_at_) + gap_timeout_;
  }
  /// Gives up the numbers before `end`, or before the barrier if that comes first.
  void give_up_gap(Sequence end);
  /// The same from the barrier on, which moves to `end`.
  void give_up_gap_at_barrier(Sequence end) { give_up_gap(barrier_ = end); }

  /// With `kNever`, passes on all that waits.
  void poll(Instant now);
  [[nodiscard]] Instant deadline() const {
    return waiting_.empty() || is_at_barrier() || !gives_up_gaps_ ? kNever : hole_timeout();
  }

 private:
  [[nodiscard]] bool must_wait(const Packet& packet) const {
    return session_.is_open() && (packet.first > session_.next() || packet.end() > barrier_);
  }
  void hold(const Packet& packet, Bytes datagram, Origin origin, Instant now);
  void set_all_aside(Instant now);
  void pass_on(const Packet& packet, Origin origin);
  void pass_on_before(Sequence end, const Packet& packet, Origin origin);
  void release_ready();
  void count_unused(Counter& counter, std::uint64_t events);

  Duration gap_timeout_;
  bool gives_up_gaps_;
  Sink& sink_;
  Counters& counters_;
  HeldPackets waiting_;
  Holes holes_;
  Session session_;
  Sequence barrier_ = kNoBarrier;
  Instant repaired_at_ = Instant::min();  ///< when a repair last moved the session on
  Instant replied_at_ = Instant::min();   ///< when one last brought anything new
  std::uint64_t passed_in_part_ = 0;      ///< events passed on from packets that still wait
};

}  // namespace penstock::wire
