#pragma once

#include "journal/reading/judge.h"

namespace penstock::journal {

/// From where a filter that looks back is shown the events before its start.
Position warm_up_before(const Path& folder, Position start, bool recalls_orders);

/// What one stream would have had of a journal. Used by one thread.
class Replay {
 public:
  /// What it points to lasts until the next one is taken.
  struct Step {
    Entry entry;
    std::span<const matcher::Match> matches;
    std::uint64_t withheld = 0;
  };

  Replay(Formats& formats, Picture::Limits limits)
      : formats_{formats}, limits_{limits}, cursor_{formats}, judge_{formats, limits} {}

  /// Before either start, and again whenever they have changed.
  Result<> set_versions(std::vector<Version> versions) {
    return judge_.set_terms(Judge::terms_of(std::move(versions)));
  }

  /// It begins at a checkpoint before, and passes over what lies between.
  Result<> start_at(Position start);
  /// At the place of a picture, of whose items the stream has `matches`.
  Result<> start_after(const Bookmark& bookmark, std::span<const Picture::Item> items,
                       std::span<const matcher::Match> matches);

  /// Nothing once it is at `until`, or at the end for now. Before the start, and wherever a gap
  /// goes on, a step is of events and has no matches.
  Result<std::optional<Step>> next(Position until = kNoEnd);

  [[nodiscard]] Position position() const { return cursor_.position(); }
  Cursor& cursor() { return cursor_; }
  Judge& judge() { return judge_; }

 private:
  Formats& formats_;
  Picture::Limits limits_;
  Cursor cursor_;
  Judge judge_;
  Position start_ = kNoPosition;
  bool is_in_gap_ = false;
};

}  // namespace penstock::journal
