#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "wire/line.h"
#include "wire/reorderer.h"

namespace penstock::wire {

/// Turns the datagrams of a feed's lines into one ordered list: each event once, and between them
/// the gaps that were given up and the starts and ends of sessions.
///
/// Its own job is to say which session a packet belongs to, by the rules in docs/feeds.md. Packets
/// that it cannot judge yet are held on trial, so that none is lost whichever way that goes.
/// It has no socket and no clock. Used by one thread. Allocates only when it is made.
class Sequencer {
 public:
  using Sink = Reorderer::Sink;
  using Origin = Reorderer::Origin;
  using Counters = Reorderer::Counters;
  using Settings = Reorderer::Settings;

  struct LineCounters {
    Counter packets;
    Counter wins;    ///< events that it was the first to bring
    Counter gaps;    ///< times that it left numbers out
    Counter missed;  ///< those numbers
  };

  Sequencer(const Settings& settings, Sink& sink);

  /// Before any packet: goes on as if every line had brought a session up to `next`.
  void resume(const SessionName& name, Sequence next);

  /// Returns false if the datagram is malformed.
  bool accept(Bytes datagram, std::size_t line, Instant now);

  /// Takes the reply to a request. Returns how many of its events had not come before.
  std::uint64_t accept_repair(Bytes datagram, Instant now);

  /// Does what is due by `now`. With `kNever`, gives up all waiting, as at the end of a file.
  void poll(Instant now);
  /// When `poll` next has something to do, or `kNever`.
  [[nodiscard]] Instant deadline() const {
    const Instant gap = reorderer_.deadline();
    return trial_ ? std::min(gap, trial_->run.began + gap_timeout_) : gap;
  }

  Reorderer& reorderer() { return reorderer_; }
  [[nodiscard]] const Reorderer& reorderer() const { return reorderer_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  [[nodiscard]] std::span<const LineCounters> line_counters() const { return line_counters_; }

 private:
  enum class Verdict {
    kBelongs,
    kBeginsSession,
    kStraggles,
    // These three put the packet on trial.
    kMayRestart,  ///< the same session name, with its numbers started over
    kMayResume,   ///< a session that the channel has left
    kMayLeap,     ///< a number far ahead
  };

  struct Trial {
    Verdict question = Verdict::kMayRestart;
    SessionName name{};
    Run run;
    Sequence left_at = kFirstSequence;  ///< how far the channel had got, in one that may resume
    bool has_trailed = false;           ///< so what lies before that is a repeat
  };

  /// A line's latest packet. Its events are gone, but not their count.
  struct Arrival {
    Packet packet;
    Instant time;
  };

  std::optional<Packet> read(Bytes datagram);
  [[nodiscard]] bool is_plainly_next(const Packet& packet, const Line& line) const;
  [[nodiscard]] bool is_echo(const Packet& packet, const Arrival& latest, Instant now) const;
  void place(const Packet& packet, Bytes datagram, Line& line, Instant now);
  Verdict judge(const Packet& packet, Line& line, Instant now) const;
  /// How far the channel got in that session, if it left so lately that a line may still trail.
  [[nodiscard]] std::optional<Sequence> end_of_trail(std::uint64_t ordinal, Instant now) const;
  Verdict judge_going_back(const Packet& packet, Line& line, Instant now) const;
  [[nodiscard]] Sequence start_of(const Packet& packet, const Line& line) const;

  bool put_on_trial(Verdict question, const Packet& packet, Bytes datagram, Line& line,
                    Instant now);
  [[nodiscard]] std::optional<bool> settles_trial(const Packet& packet, const Line& line) const;
  [[nodiscard]] bool trial_is_convincing() const;
  [[nodiscard]] static Sequence start_of(const Trial& trial);
  void close_trial(bool is_upheld, Instant now);

  [[nodiscard]] const Session& session() const { return reorderer_.session(); }

  plant::Framing framing_;
  Duration gap_timeout_;
  bool from_start_;
  Counters counters_;
  std::vector<LineCounters> line_counters_;
  std::vector<Line> lines_;
  std::vector<Arrival> latest_;
  ZeroedArray<Bytes> room_;
  std::optional<Trial> trial_;
  HeldPackets on_trial_;
  Reorderer reorderer_;
};

}  // namespace penstock::wire
