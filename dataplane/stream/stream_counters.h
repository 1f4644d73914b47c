#pragma once

#include <cstdint>
#include <string>

#include "base/counter.h"
#include "base/endpoint.h"

namespace penstock::dataplane {

/// What a stream's worker writes, and any thread reads. docs/feeds.md says what each counts.
struct StreamCounters {
  /// A sign that a stream, or one who listens to it, cannot keep up.
  enum class Lapse : std::uint8_t { kNone, kDropped, kConflated, kShut, kFarBehind, kTooLate };

  void note(Lapse lapse, Endpoint subscriber = {}) {
    latest_lapse.set(static_cast<std::uint64_t>(lapse) << 48 | subscriber.key());
    lapses.add();
  }

  /// Whether it has been slow, or has left an event out.
  [[nodiscard]] bool show_trouble() const {
    return lapses.value() + no_buffer.value() + oversize.value() + unfollowed.value() != 0;
  }
  /// The latest lapse in words; empty if there has been none.
  [[nodiscard]] std::string slowness() const;
  [[nodiscard]] Readings readings() const;

  Counter session;
  Counter next;
  Counter events;
  Counter packets;
  Counter chained_runs;
  Counter heartbeats;
  Counter gaps;
  Counter no_buffer;
  Counter oversize;
  Counter unfollowed;

  Counter catching_up;  ///< 1 or 0
  Counter queued;
  Counter dropped;
  Counter conflated;

  Counter requests;
  Counter repairs;
  Counter group_repairs;
  Counter suppressed;

  Counter lapses;
  Counter latest_lapse;
};

}  // namespace penstock::dataplane
