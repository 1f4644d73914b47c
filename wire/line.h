#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "wire/session.h"

namespace penstock::wire {

/// The numbers that some packets have covered.
struct Run {
  Instant began;
  Sequence first{};
  Sequence end{};
  std::uint64_t steps = 0;  ///< how many of the packets moved `end` on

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
  std::optional<Run> tried;    ///< its packets that are on trial
  std::optional<Run> relapse;  ///< packets that move on, yet stay behind what it has shown

  [[nodiscard]] bool is_in(const Session& current) const { return session == current.ordinal(); }

  void join(const Session& current, Run run) {
    *this = {.session = current.ordinal(), .name = current.name(), .shown = run};
  }

  /// Moves it on if the packet is its first of a session that the channel has left already.
  void trail(std::uint64_t ordinal, const Packet& packet, Instant now) {
    if (ordinal <= session || packet.session == name) return;
    *this = {
        .session = ordinal, .name = packet.session, .shown = {now, packet.first, packet.first}};
  }

  /// It has had nothing but heartbeats of one number.
  [[nodiscard]] bool has_only_waited() const { return shown.first == shown.end; }

  /// What is early or late at its start is judged from its first events.
  void show(const Packet& packet, Instant now) {
    if (goes_back(packet) && packet.events.empty()) return;
    if (has_only_waited() && !goes_back(packet)) shown = Run::from(packet, now);
    shown.extend(packet);
  }

  [[nodiscard]] bool goes_back(const Packet& packet) const { return packet.first < shown.end; }

  /// Whether a packet that goes back goes to the start, too late to be merely out of order.
  [[nodiscard]] bool starts_over(const Packet& packet, const Session& current, Instant now,
                                 Duration reordering) const {
    const bool is_late = now - shown.began >= reordering;
    if (packet.first == shown.first) return is_late || !packet.events.empty();
    if (packet.first == kFirstSequence) return is_late || current.first() != kFirstSequence;
    return is_late && packet.first < current.first();
  }

  /// Whether it is at the very start of a session that the channel has left, where a packet that
  /// goes back is only out of order.
  [[nodiscard]] bool has_just_begun_behind(const Packet& packet, const Session& current,
                                           Instant now, Duration reordering) const {
    return packet.session == name && name != current.name() && now - shown.began < reordering;
  }

  /// Whether the packet goes on with a session that the channel has left.
  [[nodiscard]] bool stays_behind(const Packet& packet, const Session& current) const {
    if (session == 0 || is_in(current) || packet.session != name) return false;
    if (goes_back(packet) && packet.first <= shown.first) return false;
    if (name != current.name()) return true;
    const auto distance = [&](Sequence to) {
      return std::max(packet.first, to) - std::min(packet.first, to);
    };
    return distance(shown.end) < distance(current.next()) &&
           current.likeness(packet) != Session::Likeness::kSame;
  }
};

}  // namespace penstock::wire
