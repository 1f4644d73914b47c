#pragma once

#include <string>
#include <variant>

#include "base/clock.h"
#include "plant/derivation.h"

namespace penstock::plant {

/// Of one channel's streams, at one time.
inline constexpr std::size_t kMaxCatchUps = 1024;
inline constexpr Limits kJournalSizes{1 << 20, std::uint64_t{16} << 30, std::uint64_t{1} << 46};

/// How much of a channel its journal keeps, and how soon that is safe.
struct Journaling {
  std::uint64_t size = kJournalSizes.usual;
  Duration age = std::chrono::hours{7 * 24};
  /// The longest that an event waits to be synced, unless its publisher waits for that.
  Duration sync = std::chrono::seconds{1};

  friend bool operator==(const Journaling&, const Journaling&) = default;
};

/// Where in a journal to begin, as a user says it.
namespace start {

struct Oldest {};
struct Number {
  std::string session;  ///< empty for the latest
  std::uint64_t number = 0;
};
/// By the events' own time.
struct TimeOfDay {
  Duration after_midnight;
};
// These two go by when the events came.
struct Moment {
  Duration after_epoch;
};
struct Ago {
  Duration time;
};

}  // namespace start

using Start =
    std::variant<start::Oldest, start::Number, start::TimeOfDay, start::Moment, start::Ago>;

Result<Start> parse_start(std::string_view text);

}  // namespace penstock::plant
