#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "base/counter.h"
#include "wire/cluster/log.h"
#include "wire/cluster/message.h"
#include "wire/native/retry_timer.h"

namespace penstock::wire::cluster {

/// Sends another appliance what it pulls from a log. The other knows where it is and says so, so
/// this holds nothing that its successor would need. Used by one thread. Never allocates.
class Downlink {
 public:
  /// One that is silent for this long is gone. Until then, its events are kept for it.
  static constexpr Duration kPatience = std::chrono::seconds{2};

  struct Pace {
    Duration max_delay{};  ///< for a packet to fill, while input keeps coming
    Duration progress{};   ///< before it says that entries have passed which were not wanted
  };

  struct Counters {
    Counter events;
    Counter packets;
    Counter bytes;
    Counter resends;
    Counter is_in_use;
    Counter via;
    SharedSeats serves;
  };

  void hear(const Pull& pull, const Envelope& envelope, const Log& log, Instant now);
  /// Returns true if it has more to send at once, or is filling a packet.
  bool send(const Log& log, Pace pace, bool has_input, Post& post, Instant now);
  void forget();

  [[nodiscard]] Instant deadline() const { return std::min(due_, unanswered_.due()); }
  [[nodiscard]] Instant heard_at() const { return heard_at_; }
  [[nodiscard]] bool is_attached() const { return pull_.is_attached; }
  /// The latest.
  [[nodiscard]] const Pull& pull() const { return pull_; }
  [[nodiscard]] const Envelope& envelope() const { return envelope_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  static constexpr std::size_t kMaxWindow = 256;

  void go_back(const Log& log);
  /// False if the post had no room. One that `has_entries` takes as many as fit.
  bool send_packet(const Log& log, bool has_entries, Post& post, Instant now);
  /// Moves the search past what is not wanted. Returns whether it has found something that is.
  bool look_ahead(const Log& log);
  [[nodiscard]] bool has_window() const { return sent_ - answered_ < window_; }

  Pull pull_;
  Envelope envelope_;  ///< of what it sends
  Instant heard_at_ = Instant::min();

  std::optional<Place> next_;  ///< nothing unless it is sending
  std::uint64_t edition_ = 0;
  // Nothing from `next_` up to this position is wanted, and this entry is the first beyond.
  Position searched_ = 0;
  Log::Index index_ = 0;

  std::array<Place, kMaxWindow> ends_{};  ///< of the packets in flight
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  std::size_t window_ = 0;
  Instant sent_at_;
  Instant due_ = kNever;
  native::RetryTimer unanswered_;
  Counters counters_;
};

}  // namespace penstock::wire::cluster
