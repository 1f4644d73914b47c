#pragma once

#include "journal/state/picture.h"
#include "journal/state/versions.h"
#include "matcher/burst_reader.h"
#include "matcher/selector.h"

namespace penstock::journal {

/// The workers' own matcher, put to a journal's events: each meets the filters that were in force
/// at its position. Used by one thread.
class Judge final : private matcher::Selector::Sink {
 public:
  struct Term {
    Version version;
    matcher::TargetId target = 0;
  };
  /// All for one target.
  static std::vector<Term> terms_of(std::vector<Version> versions);

  Judge(Formats& formats, Picture::Limits limits, std::size_t targets = 1);

  /// To match items takes no memory of the past, and so no room for the filters that have ended.
  enum class Purpose { kEvents, kItemsAlone };

  /// May be called again, with the same versions and later ones.
  Result<> set_terms(std::vector<Term> terms, Purpose purpose = Purpose::kEvents);
  [[nodiscard]] bool looks_back() const { return !remembered_.empty(); }
  [[nodiscard]] bool recalls_orders() const { return reader_.recalls_orders(); }
  [[nodiscard]] bool follows() const { return follows_; }

  /// Puts in force the filters of a position. Returns the next at which they change.
  Result<Position> move_to(Position position);
  /// The events lie before that. The matches last until the next call.
  std::span<const matcher::Match> match(std::span<const schemas::Event> events);
  /// How many adds it has left out since the last call, for want of room to follow them.
  std::uint64_t take_withheld() { return std::exchange(withheld_, 0); }
  void begin_session();

  /// Which targets had each of a picture's items when it came. A match's `event` is the item's
  /// place. It leaves the judge at the start of time, with nothing remembered.
  Result<std::vector<matcher::Match>> match_items(std::span<const Picture::Item> items);
  /// Has it follow those of the items that were matched, and know all the orders among them.
  void adopt(std::span<const Picture::Item> items, std::span<const matcher::Match> matches);

  matcher::Selector& selector() { return selector_; }

 private:
  struct Change {
    Position position = kNoPosition;
    std::size_t term = 0;
  };

  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId /*target*/) override { ++withheld_; }

  Formats& formats_;
  matcher::Selection selection_;
  matcher::BurstReader reader_;
  matcher::Selector selector_;
  std::size_t admitted_ = 0;

  std::vector<Term> terms_;
  std::vector<Change> changes_;  ///< in order
  std::size_t next_change_ = 0;
  std::map<std::uint64_t, matcher::Selection::Ticket> in_force_;  ///< by the versions' ids
  std::set<matcher::TargetId> opened_;
  /// A filter that looks back is also always in force for this, so that it has a past to look at.
  const matcher::TargetId nobody_;
  std::set<std::uint64_t> remembered_;
  bool follows_ = false;

  std::vector<matcher::Match> matches_;
  std::uint64_t withheld_ = 0;
};

/// Whether the adds alone cannot tell which orders it has followed.
bool needs_past_to_follow(const schemas::Schema& schema, const Version& version);

/// Has a reader know the open orders among the items, and nothing else of them.
void remind_of_orders(matcher::BurstReader& reader, std::span<const Picture::Item> items);

}  // namespace penstock::journal
