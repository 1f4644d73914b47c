#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/clock.h"
#include "base/zeroed_array.h"
#include "wire/reorderer.h"
#include "wire/twin/message.h"

namespace penstock::wire::twin {

/// One twin's side of the rule that a session and number never stand for two different events.
///
/// Streams are a function of the feed, of where changes are made in it, and of rulings. So twins
/// agree where a session starts, make a change only where both do, and give up a gap only together.
/// A twin that restarts goes over its partner's feed and rulings in silence. One that must rule
/// without its partner first gives its streams sessions of their own.
///
/// It has no socket and no clock. Used by one thread. Allocates only when it is made.
class Pact {
 public:
  static constexpr Duration kStatusInterval = std::chrono::milliseconds{10};
  /// How long a partner may be silent, or hold the feed up.
  static constexpr Duration kPatience = std::chrono::seconds{1};
  static constexpr std::size_t kMaxRulings = 65'536;

  /// Why a twin is out.
  enum class Fault : std::uint8_t { kNone, kCannotFetch, kLacksChange, kDiffers, kOverrun };

  struct Settings {
    std::uint64_t life = 0;  ///< not 0
    std::uint64_t rank = 0;
    Duration gap_timeout{0};
  };

  class Sink {
   public:
    /// Gives every stream a new session, and does not end the old one, which the partner may send.
    virtual void name_streams(std::uint64_t origin) = 0;
    virtual void set_muted(bool is_muted) = 0;

   protected:
    ~Sink() = default;
  };

  Pact(Settings settings, Reorderer& feed, Sink& sink);

  // What has happened to the feed.
  void begin_session();
  void end_session() { own_.has_ended = is_news_ = true; }
  void note_gap(Sequence first, std::uint64_t count);
  void note_change(std::uint64_t digest);
  /// The session is about to be given up, with its holes.
  void cut_short(Instant now);
  void fall_out(Fault fault);

  void hear(const Status& status, Instant now);
  /// Takes one step, and returns false if there was none. The barrier must be set before each.
  /// While a change is due, it takes none that would move the feed on.
  bool step(Instant now, bool is_change_due);
  [[nodiscard]] Sequence barrier() const;

  /// The status to send now, if any, but for `first_held`. `coming` are the next changes.
  std::optional<Status> report(Instant now, std::span<const std::uint64_t> coming);
  [[nodiscard]] Instant deadline() const { return is_news_ ? Instant{} : next_report_; }

  [[nodiscard]] Phase phase() const { return own_.phase; }
  [[nodiscard]] Fault fault() const { return fault_; }
  /// Whether the partner may be sending the same sessions.
  [[nodiscard]] bool is_shared() const { return own_.shares_with != 0; }
  [[nodiscard]] bool hears_partner(Instant now) const { return now - heard_at_ < kPatience; }
  /// Whether the partner is there to rule with.
  [[nodiscard]] bool has_counterpart(Instant now) const;
  [[nodiscard]] bool partner_holds(Sequence number, Instant now) const;

 private:
  [[nodiscard]] Sequence next() const { return feed_.session().next(); }
  [[nodiscard]] bool is_senior() const { return own_.rank > partner_.rank; }
  /// Whether the partner is in the same session of the feed, as far as its status shows.
  [[nodiscard]] bool is_alongside() const;
  /// And has the same origin, so that their rulings must agree.
  [[nodiscard]] bool is_in_step() const { return is_alongside() && partner_.origin == own_.origin; }
  [[nodiscard]] bool partner_leads() const {
    return is_in_step() && partner_.phase == Phase::kLive;
  }
  [[nodiscard]] bool has_ruling_to_follow() const;

  bool agree_on_start(Instant now);
  void start(Phase phase, std::uint64_t origin, Sequence first, Instant now);
  void compare();
  void update_sharing();
  bool confirm_changes();
  bool follow_ruling();
  bool catch_up();
  bool rule_on_hole(Instant now);
  bool break_deadlock(Instant now);
  void go_alone();
  void rename(std::uint64_t origin);
  void record(Ruling ruling);
  void tell(std::uint64_t digest, Sequence where);
  void enter(Phase phase);

  const Duration gap_timeout_;
  Reorderer& feed_;
  Sink& sink_;
  Status own_;
  Status partner_;  ///< its latest
  Fault fault_ = Fault::kNone;
  ZeroedArray<Ruling> rulings_{kMaxRulings};
  std::uint64_t changes_ = 0;
  std::uint64_t confirmed_changes_ = 0;  ///< that the partner is known to have too
  /// Where the junior has agreed to a gap, and so waits for the senior's word.
  std::optional<Sequence> promise_;

  Instant heard_at_ = kNever;
  Instant led_at_;  ///< when the partner was last heard live in this session
  Sequence stalled_at_{};
  Instant stalled_since_ = kNever;
  Instant next_report_;
  bool is_news_ = true;
};

}  // namespace penstock::wire::twin
