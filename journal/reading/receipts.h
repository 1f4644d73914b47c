#pragma once

#include "base/endpoint.h"
#include "journal/disk/log_reader.h"

/// Receipts say which event took which number in which stream. They are what happened, where a
/// replay is only what should have: no rerun could tell what was conflated or dropped.
///
/// In a block of them, `position` says that no more are to come for the events before it, unless
/// they wait to be conflated; `number` is beyond every position so far; and `count` says how many
/// have been lost since the block before.
namespace penstock::journal {

/// Some numbers in a row of one stream's session. An offset from `base` follows for each, and then
/// padding to 8.
struct Receipts {
  /// For a notice, or an event of a snapshot.
  static constexpr std::uint32_t kNoEvent = UINT32_MAX;

  std::uint64_t session = 0;
  std::uint64_t destination = 0;  ///< as `Endpoint::key`
  Position began = kNoPosition;   ///< where the channel was when the session did
  std::uint64_t first = 1;
  Position base = kNoPosition;
  std::uint32_t count = 0;
  std::uint32_t dropped = 0;  ///< or else so many from `first` on have left the queue unsent

  /// With neither, it says that the numbers from `first` on wait in the queue, or with 0 that none
  /// do.
  [[nodiscard]] bool is_of_queue() const { return count == 0 && dropped == 0; }
  [[nodiscard]] std::size_t size() const {
    return sizeof(Receipts) + padded(count * sizeof kNoEvent);
  }
};

/// What became of one event in one stream.
struct Fate {
  enum class Kind : std::uint8_t {
    kNumbered,
    kDropped,  ///< after it was numbered
    kQueued,   ///< likewise, when its stream last said
    kNotNumbered,
    kNotKnownYet,
    kNotKnown,  ///< its receipt, if it had one, is lost or has expired
  };

  Kind kind = Kind::kNotNumbered;
  std::uint64_t session = 0;
  std::uint64_t number = 0;
};

struct Recipient {
  Endpoint to;
  Position opened = kNoPosition;
  /// It numbers events late, as in a replay or by conflation, so only a later one's receipt shows
  /// that none is to come.
  bool may_be_late = false;
};
Fate fate_of(const Path& folder, Position position, const Recipient& stream);

/// The events that a session's numbers stand for, with `kNoPosition` for those that are none.
struct Numbering {
  std::uint64_t first = 0;  ///< later than was asked, if the receipts before are gone
  std::vector<Position> positions;
};

/// `began` is where the channel was when the session began.
Numbering numbering_of(const Path& folder, std::uint64_t session, Position began,
                       std::uint64_t first, std::size_t most);

}  // namespace penstock::journal
