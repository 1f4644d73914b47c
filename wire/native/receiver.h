#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/clock.h"
#include "base/endpoint.h"
#include "wire/native/packet.h"
#include "wire/native/retry_timer.h"
#include "wire/native/sources.h"

namespace penstock::wire::native {

/// A subscriber's end of the protocol, with no socket or clock. It passes a stream's events on
/// whole, once and in order, asks again for what it missed, and reports what it cannot get. Of
/// twins, it takes whichever comes first, and asks either. Used by one thread.
class Receiver {
 public:
  /// One more description makes it forget all these, and its sink may do the same.
  static constexpr std::size_t kMaxFormats = 1024;

  /// A stream is stale once nothing has come for this long.
  static constexpr Duration kSilence = std::chrono::seconds{5};

  struct Settings {
    /// A subscriber that made the stream wants its first session from number 1. One that joins a
    /// group starts at the first event that it sees.
    bool starts_at_first_event = true;
    /// How long requests may go unanswered before what is missing is reported as lost.
    Duration give_up_after = std::chrono::seconds{5};
    /// Before a request. Where it differs within a group, one's repair spares the rest theirs.
    Duration request_delay{0};
    std::size_t max_held_bytes = std::size_t{32} << 20;  ///< of packets that came early
  };

  struct Gap {
    enum class Cause : std::uint8_t {
      kUpstream,      ///< events never reached the appliance; the notice takes one number
      kUnrecoverable  ///< `count` of this stream's events could not be had again
    };

    Cause cause = Cause::kUnrecoverable;
    std::uint64_t number = 0;
    std::uint64_t count = 0;  ///< 0 if it is not known
  };

  enum class Freshness : std::uint8_t {
    kLive,
    kFeedStopped,  ///< the appliance says so
    kSilent,       ///< nothing comes from the appliance
  };

  /// What it is handed lasts for the call. It must not call the receiver.
  class Sink {
   public:
    virtual void begin_session(std::uint64_t session) = 0;
    /// Comes before the first event of the format. Nothing has checked the bytes.
    virtual void describe(FormatId format, Bytes description) = 0;
    /// The event is aligned to 8 if its datagram was.
    virtual void event(std::uint64_t number, FormatId format, Bytes event) = 0;
    /// A packet's events at once, where they are alike.
    virtual void events(std::uint64_t first, const Events& alike) {
      for_each_record(alike, [&](const Record& each) { event(first++, each.format, each.event); });
    }
    virtual void gap(const Gap& gap) = 0;
    /// Any other than of a gap.
    virtual void notice(std::uint64_t /*number*/, FormatId /*kind*/, Bytes /*body*/) {}
    virtual void end_session() = 0;
    /// Each time that it changes. A stream starts live.
    virtual void freshness(Freshness /*now*/) {}

   protected:
    ~Sink() = default;
  };

  struct Outgoing {
    Endpoint to;
    Bytes datagram;
  };

  Receiver(Settings settings, Sink& sink) : settings_{settings}, sink_{sink} {}

  /// Takes a datagram of the stream, or a reply to a request.
  void accept(Bytes datagram, Ipv4 source, Instant now);

  /// The request to send now, if there is one. Call it once the sockets are drained, and at the
  /// deadline. Replies go to the socket that sent it, which is best kept for them alone, so that
  /// live packets cannot crowd them out.
  std::optional<Outgoing> poll(Instant now);
  [[nodiscard]] Instant deadline() const { return std::min(timer_.due(), silence_check_); }

  /// Tells the appliance how far it has got. Nothing between sessions.
  std::optional<Outgoing> progress(std::uint32_t window);

 private:
  /// Something that comes in pieces, and is taken in order.
  struct Assembly {
    FormatId format{};
    std::uint32_t size = 0;
    std::vector<std::byte> bytes;

    /// False if the piece does not continue it.
    bool add(const Piece& piece);
    [[nodiscard]] bool is_whole() const { return bytes.size() == size; }
  };

  struct PastSession {
    std::uint64_t name = 0;
    std::uint64_t next = 0;  ///< 0 if it was ended, rather than left for another
  };

  bool enter_session(const Packet& packet, Ipv4 source, Instant now);
  void take(const Packet& packet, Bytes datagram);
  void take(const Description& piece);
  bool pass_on(const Packet& packet);
  bool pass_on(std::uint64_t first, const Events& events);
  bool pass_on(std::uint64_t number, const Fragment& fragment);
  void pass_on(std::uint64_t number, FormatId format, Bytes whole);
  bool knows(FormatId format);
  void hold(Position start, Bytes datagram);
  void release_held();
  void skip_to(std::uint64_t number);
  void give_up_before(std::uint64_t end);
  void give_up() { give_up_before(known_end_); }
  void set_freshness(Freshness freshness);
  void check_silence(Instant now);
  void end_session();
  void set_timer(const Body& latest, bool has_moved, Instant now);
  [[nodiscard]] bool is_behind() const { return next_.number < known_end_; }

  Settings settings_;
  Sink& sink_;

  std::uint64_t session_ = 0;  ///< 0 between sessions
  Sources sources_;
  Freshness freshness_ = Freshness::kLive;
  Instant silence_check_ = kNever;
  std::deque<PastSession> past_sessions_;
  Position next_;
  std::uint64_t known_end_ = 1;  ///< the number after the last event that is known to exist
  bool is_ending_ = false;

  Assembly event_;
  Assembly description_;
  std::set<FormatId> formats_;
  FormatId last_format_{};
  std::optional<FormatId> wanted_format_;
  std::map<Position, std::vector<std::byte>> held_;
  std::size_t held_bytes_ = 0;

  RetryTimer timer_;
  Instant asked_at_ = kNever;  ///< of the request that awaits its reply
  Instant stuck_since_ = kNever;
  std::array<std::byte, 64> request_{};
};

}  // namespace penstock::wire::native
