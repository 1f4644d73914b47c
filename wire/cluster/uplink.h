#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/clock.h"
#include "wire/cluster/log.h"
#include "wire/cluster/message.h"
#include "wire/cluster/sources.h"

namespace penstock::wire::cluster {

/// Fills a log from the best of an appliance's sources. Since it asks each for what comes after its
/// own place, a change of source can neither repeat nor reorder anything.
/// Used by one thread. Never allocates.
class Uplink {
 public:
  struct Settings {
    Seat self = 0;
    unsigned strand = 0;
    std::uint64_t first_serial = 0;  ///< beyond any of an earlier run
    std::uint16_t window = 0;        ///< the packets that its port can hold
  };

  /// What its pulls say besides its place.
  struct Needs {
    Seats wanted;
    Position safe = 0;
    std::optional<Position> held;  ///< of a standby that lacks nothing
  };

  explicit Uplink(Settings settings)
      : settings_{settings}, sources_{settings.self}, serial_{settings.first_serial} {}

  void route(std::span<const plant::Path> paths);
  /// Returns how many entries it has added.
  std::size_t accept(const Data& data, const Envelope& envelope, Log& log, Instant now);
  void accept(const Status& status, const Envelope& envelope, Instant now);
  void poll(const Needs& needs, Log& log, Post& post, Instant now);

  [[nodiscard]] Instant deadline() const { return std::min(next_probe_, answer_due_); }
  [[nodiscard]] const Sources& sources() const { return sources_; }
  [[nodiscard]] std::uint64_t resends() const { return resends_.value(); }

 private:
  /// Whether the packet's term is the log's by now.
  bool enter_term(const Data& data, Log& log);
  void ask_again(const Data& data, Instant now);
  void choose(const Needs& needs, Log& log, Instant now);
  void pull(const Sources::Source& source, const Needs& needs, bool wants_status, const Log& log,
            Post& post);

  Settings settings_;
  Sources sources_;
  std::uint64_t serial_;
  std::array<std::uint64_t, 4> probes_{};  ///< the first serials of the latest, the oldest first
  std::uint8_t round_ = 0;
  bool has_news_ = false;
  bool is_orphan_ = false;  ///< its term is one that the list has lost
  unsigned unanswered_ = 0;
  Position told_held_ = 0;
  Seats told_wanted_;
  Instant next_probe_;
  Instant answer_due_ = kNever;
  Counter resends_;
};

}  // namespace penstock::wire::cluster
