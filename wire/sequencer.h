#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/clock.h"
#include "base/counter.h"
#include "base/zeroed_array.h"
#include "wire/held_packets.h"
#include "wire/line.h"
#include "wire/moldudp64.h"

namespace penstock::wire {

/// Turns the datagrams of a feed's lines into one ordered list: each event once, and between them
/// the gaps that were given up and the starts and ends of sessions.
///
/// It has no socket and no clock. Used by one thread. Allocates only when it is made.
class Sequencer {
 public:
  struct Settings {
    std::size_t lines = 1;
    Duration gap_timeout = std::chrono::milliseconds{50};
    /// Room for packets behind a gap. When it runs out, the gap is given up early.
    std::size_t reorder_bytes = std::size_t{64} << 20;
  };

  enum class Origin {
    kDatagram,  ///< the events lie in the datagram just passed to `accept`
    kHeld,      ///< they lie in a copy, which is gone once the sink returns
  };

  class Sink {
   public:
    virtual void begin_session(const SessionName& name, Sequence first) = 0;
    /// Never empty. Each event lies just after its length, as it did on the wire.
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

  Sequencer(Settings settings, Sink& sink);

  /// Returns false if the datagram is malformed.
  bool accept(Bytes datagram, std::size_t line, Instant now);

  /// Does what is due by `now`. With `kNever`, gives up all waiting, as at the end of a file.
  void poll(Instant now);
  /// When `poll` next has something to do, or `kNever`.
  [[nodiscard]] Instant deadline() const;

  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  /// Packets that may begin a session, kept until it is clear whether they do.
  struct Trial {
    SessionName name{};
    Run run;
  };

  enum class Room { kArrived, kWaited, kTried, kCount };

  // Which session a packet belongs to.
  void place(const Packet& packet, Bytes datagram, Line& line, Instant now);
  bool place_under_same_name(const Packet& packet, Bytes datagram, Line& line, Instant now);
  bool has_relapsed(const Packet& packet, Line& line, Instant now) const;
  void put_on_trial(const Packet& packet, Bytes datagram, Line& line, Instant now);
  bool continue_trial(const Packet& packet, Bytes datagram, Line& line, Instant now);
  void close_trial(bool begins_session, Instant now);
  [[nodiscard]] bool trial_is_convincing() const;
  [[nodiscard]] bool is_far_ahead(const Packet& packet) const;
  void begin_session(const SessionName& name, Sequence first);

  // Order within a session.
  void order(const Packet& packet, Bytes datagram, Origin origin, Instant now);
  void pass_on(const Packet& packet, Origin origin);
  void release_ready();
  void give_up_gap(Sequence end);

  [[nodiscard]] std::optional<Packet> parse(Bytes datagram, Room room) const;

  Settings settings_;
  Sink& sink_;
  Session session_;
  std::vector<Line> lines_;
  HeldPackets waiting_;
  std::optional<Trial> trial_;
  HeldPackets on_trial_;
  ZeroedArray<Bytes> rooms_;  ///< a list of events for each packet that can be in hand at once
  Counters counters_;
};

}  // namespace penstock::wire
