#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/format_id.h"
#include "wire/cluster/seats.h"
#include "wire/iextp.h"

/// A channel's ordered list, as it goes from its home to the other appliances of a cluster.
namespace penstock::wire::cluster {

/// Counts the entries of a list, whoever wants them.
using Position = std::uint64_t;

/// A position, under the term of the home that gave it out. A later term may give it out again.
struct Place {
  std::uint64_t term = 0;
  Position position = 0;

  friend auto operator<=>(Place, Place) = default;
};

/// A longer event takes several entries, so that an entry always fits a packet.
inline constexpr std::size_t kMaxEntrySize = 1024;

struct Entry {
  enum class Kind : std::uint8_t { kEvent, kFirstPart, kPart, kLastPart, kGap, kState };

  Position position = 0;
  Seats wanted_by;
  std::uint64_t publisher = 0;  ///< its session; 0 for a feed
  std::uint64_t number = 0;     ///< in that session; or the count of a gap
  FormatId format{};            ///< 0 for the schema's own
  std::array<std::byte, 8> resolved_text{};
  bool is_resolved = false;
  Kind kind = Kind::kEvent;

  [[nodiscard]] bool is_for(Seats some) const {
    return some.has(kEverything) || !(wanted_by & some).empty();
  }
  [[nodiscard]] bool is_of_event() const { return kind < Kind::kGap; }
};

/// All that an appliance needs to know of a channel in order to take it up.
struct State {
  enum class Phase : std::uint8_t { kWaiting, kOpen, kEnded };

  std::uint64_t origin = 0;  ///< differs for each session; 0 before a list's first entry
  Phase phase = Phase::kWaiting;
  bool is_live = true;
  SessionName name{};
  std::uint64_t next_number = 0;
  iextp::Header iex_header;  ///< its protocol, channel and send time

  friend bool operator==(const State&, const State&) = default;
};

}  // namespace penstock::wire::cluster
