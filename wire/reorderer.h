#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/clock.h"
#include "base/counter.h"
#include "wire/held_packets.h"
#include "wire/session.h"

namespace penstock::wire {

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
    virtual void begin_session(const SessionName& name, Sequence first) = 0;
    /// Never empty. Each event lies just after its length, in the framing's byte order.
    virtual void events(Sequence first, std::span<const Bytes> events, Origin origin) = 0;
    virtual void gap(Sequence first, std::uint64_t count) = 0;
    virtual void end_session() = 0;

   protected:
    ~Sink() = default;
  };

  /// Once nothing waits, `received` is `sequenced` + `duplicates` + `other_session`.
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
    Counter lost;           ///< never received
  };

  Reorderer(plant::Framing framing, Duration gap_timeout, std::size_t budget, Sink& sink,
            Counters& counters)
      : gap_timeout_{gap_timeout}, sink_{sink}, counters_{counters}, waiting_{framing, budget} {}

  [[nodiscard]] const Session& session() const { return session_; }

  /// First passes on all that waits in the session before, and ends that.
  void begin_session(const SessionName& name, Sequence first, Instant now);
  void accept(const Packet& packet, Bytes datagram, Origin origin, Instant now);

  void poll(Instant now);
  [[nodiscard]] Instant deadline() const {
    return waiting_.empty() ? kNever : waiting_.earliest_arrival() + gap_timeout_;
  }

 private:
  void pass_on(const Packet& packet, Origin origin);
  void release_ready();
  void give_up_gap(Sequence end);

  Duration gap_timeout_;
  Sink& sink_;
  Counters& counters_;
  HeldPackets waiting_;
  Session session_;
};

}  // namespace penstock::wire
