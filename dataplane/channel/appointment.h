#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "dataplane/plan.h"
#include "wire/reorderer.h"

namespace penstock::dataplane {

/// Stops a feed where its next change is booked, and has the updater make that change.
///
/// A patch can only be prepared once the one before is in force. So a booked change is not prepared
/// ahead, where it would hold up all others until the feed got there.
class Appointment {
 public:
  struct Call {
    std::uint64_t id = 0;
    bool is_late = false;  ///< its session is over
  };

  /// Where the feed must stop. `booking` is the first of the plan's, if it has any. The session's
  /// numbers do not count until it `has_started`.
  wire::Sequence barrier(const std::optional<ChannelPlan::Booking>& booking,
                         const wire::Session& session, bool has_started) {
    if (const std::uint64_t id = booking ? booking->id : 0; id != id_) {
      id_ = id;
      session_ = 0;
      call_ = 0;
    }
    if (!booking) return wire::kNoBarrier;
    const plant::Place& place = booking->place;
    if (session_ == 0 && session.is_open() &&
        (place.session.empty() || place.session == wire::to_string(session.name()))) {
      session_ = session.ordinal();
    }
    const bool is_running = session.is_open() && session_ == session.ordinal();
    const bool is_late =
        booking->is_late ||
        (!is_running && (session_ != 0 || (place.has_begun && session.ordinal() != 0)));
    const wire::Sequence number{place.number};
    if (is_late || (is_running && has_started && session.next() >= number)) {
      call_ = id_ << 1 | (is_late ? 1 : 0);
      return session.next();
    }
    return is_running ? number : wire::kNoBarrier;
  }

  /// For any thread. Nothing unless the feed has stopped for a change.
  [[nodiscard]] std::optional<Call> call() const {
    const std::uint64_t call = call_;
    return call != 0 ? std::optional{Call{call >> 1, (call & 1) != 0}} : std::nullopt;
  }

 private:
  std::uint64_t id_ = 0;
  std::uint64_t session_ = 0;  ///< the ordinal of the one that it is booked in, once that has begun
  std::atomic<std::uint64_t> call_ = 0;
};

}  // namespace penstock::dataplane
