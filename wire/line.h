#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "wire/session.h"

namespace penstock::wire {

/// Packets that may be a numbering of their own.
struct Run {
  Instant began;
  Sequence first{};
  Sequence end{};
  std::uint64_t steps = 0;  ///< how many of them moved `end` on

  static Run from(const Packet& packet, Instant now) {
    return {.began = now, .first = packet.first, .end = packet.end(), .steps = 1};
  }

  void extend(const Packet& packet) {
    steps += packet.end() > end ? 1 : 0;
    first = std::min(first, packet.first);
    end = std::max(end, packet.end());
  }
};

/// What one of a feed's lines has shown so far. Lines lag each other, so only a line that goes
/// back on its own numbers can be starting over.
struct Line {
  std::uint64_t session = 0;  ///< the ordinal of the one that it is in; 0 before its first packet
  SessionName name{};
  Run shown;
  std::optional<Run> relapse;  ///< packets that move on, yet stay behind what it has shown
  bool is_on_trial = false;

  void join(const Session& current, const Packet& packet, Instant now) {
    *this = {.session = current.ordinal(), .name = current.name(), .shown = Run::from(packet, now)};
  }

  /// Whether the packet goes back to where the line began, or to number 1 too late to be merely
  /// out of order.
  [[nodiscard]] bool starts_over(const Packet& packet, const Session& current, Instant now,
                                 Duration reordering) const {
    if (packet.first >= shown.end) return false;
    return packet.first == shown.first ||
           (packet.first == kFirstSequence &&
            (current.first() != kFirstSequence || now - shown.began >= reordering));
  }

  /// Whether the packet goes on with a session that the other line has already left.
  [[nodiscard]] bool straggles(const Packet& packet, const Session& current) const {
    if (session == 0 || session == current.ordinal() || packet.session != name) return false;
    if (packet.first < shown.end && packet.first <= shown.first) return false;
    const auto distance = [&](Sequence to) {
      return std::max(packet.first, to) - std::min(packet.first, to);
    };
    return name != current.name() || distance(shown.end) <= distance(current.next());
  }
};

}  // namespace penstock::wire
