#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "wire/packet.h"

namespace penstock::wire {

/// Where a feed's current session stands, and enough of the past to know a repeat from a restart.
class Session {
 public:
  enum class Likeness { kUnknown, kSame, kDifferent };
  /// Where and when the channel left a session.
  struct Parting {
    Sequence next{};
    Instant time;
  };

  void begin(const SessionName& name, Sequence first, Instant now);
  /// Moves past events, the first of which is `next()`.
  void advance(std::span<const Bytes> events) {
    if (next_ - first_ < kRemembered) [[unlikely]] {
      remember(events);
    }
    next_ = next_ + events.size();
  }
  void skip_to(Sequence next) { next_ = next; }
  void move_start(Sequence first) { first_ = next_ = first; }
  void end() { is_open_ = false; }

  /// Counts the sessions begun, so it is 0 before the first.
  [[nodiscard]] std::uint64_t ordinal() const { return ordinal_; }
  [[nodiscard]] Instant began() const { return began_; }
  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] const SessionName& name() const { return recent_names_.front(); }
  [[nodiscard]] Sequence first() const { return first_; }
  [[nodiscard]] Sequence next() const { return next_; }

  /// Of the latest session of that name among the last 8, or else 0.
  [[nodiscard]] std::uint64_t ordinal_of(const SessionName& name) const;
  [[nodiscard]] bool was_recently_named(const SessionName& name) const {
    return ordinal_of(name) != 0;
  }
  /// Of one of the last 7 sessions before this.
  [[nodiscard]] std::optional<Parting> parting_of(std::uint64_t ordinal) const;
  /// How a packet's events compare with those that had their numbers, early in this session.
  [[nodiscard]] Likeness likeness(const Packet& packet) const;

 private:
  static constexpr std::size_t kRemembered = 4096;

  void remember(std::span<const Bytes> events);

  std::uint64_t ordinal_ = 0;
  Instant began_;
  bool is_open_ = false;
  Sequence first_{};
  Sequence next_{};
  std::array<SessionName, 8> recent_names_{};
  std::array<Parting, 8> partings_{};                      ///< in step with the names
  std::array<std::uint32_t, kRemembered> fingerprints_{};  ///< 0 for an event not seen
};

}  // namespace penstock::wire
