#pragma once

#include "journal/disk/log_reader.h"
#include "journal/reading/formats.h"
#include "matcher/burst.h"
#include "matcher/event_reader.h"

namespace penstock::journal {

/// Why events are missing at some place.
enum class Loss : std::uint8_t {
  kUpstream,
  kMalformed,
  kCrash,
  kHole,
  kDamage,
  kExpiry,
};

/// In words that can follow "events are missing here: ".
std::string_view to_string(Loss loss);

/// The next part of a channel's list.
struct Entry {
  enum class Kind : std::uint8_t { kEvents, kGap, kBeginSession, kEndSession };

  Kind kind = Kind::kEvents;
  Position position = kNoPosition;
  std::uint64_t number = 0;
  std::span<const schemas::Event> events;  ///< at most a burst
  std::uint64_t missing = 0;               ///< at least, in a gap
  Loss loss = Loss::kUpstream;
};

/// All that a cursor needs in order to go on from some place.
struct Bookmark {
  Position position = kNoPosition;  ///< none for the oldest
  std::uint64_t number = 0;         ///< 0 if it and the session are not known
  Position session = kNoPosition;
  bool is_in_session = false;
  std::vector<matcher::EventReader::Known> lookups;
};

/// Reads a journal as the list that the channel once made: events ready for the matcher, and
/// wherever any are missing, for whatever reason, a gap. Used by one thread.
class Cursor {
 public:
  /// It starts at the oldest.
  explicit Cursor(Formats& formats)
      : formats_{formats}, log_{Series::events(formats.folder())}, reader_{formats.schema()} {}

  void go_to(const Bookmark& bookmark);
  [[nodiscard]] Bookmark bookmark() const;
  /// All before it has been given.
  [[nodiscard]] Position position() const { return position_; }

  /// Nothing once it is at `until`, or at the end for now. It lasts until the next call.
  std::optional<Entry> next(Position until = kNoEnd);
  /// For when the journal ends short of a place that it should have reached.
  Entry give_up_before(Position position, Loss loss);

  /// That the latest entry came from.
  [[nodiscard]] const Block& block() const { return *block_; }
  [[nodiscard]] Address address() const { return log_.address(); }

 private:
  bool load_block();
  void list_events();
  std::optional<Entry> leap(Position until);
  [[nodiscard]] bool is_past_trimmed() const;
  std::optional<Entry> turn();
  Entry read_events(Position until);
  Entry gap(Loss loss, std::uint64_t count, Position end, std::uint64_t next_number);

  Formats& formats_;
  LogReader log_;
  matcher::EventReader reader_;

  Position position_ = kNoPosition;
  std::uint64_t number_ = 0;
  Position session_ = kNoPosition;
  bool is_in_session_ = false;
  std::optional<Address> read_from_;  ///< the latest block since it was last moved

  const Block* block_ = nullptr;
  // The block's events. Those that came in a feed's framing have no tags.
  std::vector<Bytes> bytes_;
  std::vector<Loose> tags_;
  std::array<schemas::Event, matcher::kBurst> events_;
};

}  // namespace penstock::journal
