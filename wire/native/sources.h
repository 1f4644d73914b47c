#pragma once

#include <array>
#include <cstdint>

#include "base/clock.h"
#include "base/endpoint.h"
#include "wire/native/packet.h"

namespace penstock::wire::native {

/// The appliances that send one session to a subscriber: one, or a pair of twins.
class Sources {
 public:
  /// Twice the longest time between heartbeats. One that lags the other by more is not counted.
  static constexpr Duration kGone = std::chrono::seconds{2};

  struct Source {
    Endpoint recovery;
    Instant heard_at = Instant::min();
    std::uint64_t first_held = 1;
    std::uint64_t end = 1;  ///< of what it is known to have sent
    bool is_stale = false;
  };

  void hear(const Packet& packet, Ipv4 address, Instant now);

  /// Forgets one that has gone on to another session. Returns whether the other is still here.
  bool part_with(Endpoint recovery, Instant now);

  [[nodiscard]] Instant heard_at() const { return latest().heard_at; }
  /// Whether every one says that its feed has stopped.
  [[nodiscard]] bool are_stale() const;
  /// None has anything before this.
  [[nodiscard]] std::uint64_t first_held() const;
  /// They take turns while requests go unanswered.
  [[nodiscard]] const Source& to_ask(std::uint64_t number, unsigned failures) const;

 private:
  [[nodiscard]] const Source& latest() const { return sources_[0]; }
  [[nodiscard]] const Source* other() const;

  std::array<Source, 2> sources_;  ///< the latest to be heard comes first
};

}  // namespace penstock::wire::native
