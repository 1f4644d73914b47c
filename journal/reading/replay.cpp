#include "journal/reading/replay.h"

#include <algorithm>

#include "journal/state/checkpoint.h"

namespace penstock::journal {
namespace {

constexpr Position kWarmUp = 100'000;

/// Positions that no block has, as between two runs, do not count.
Position count_back(const Path& folder, Position start) {
  LogReader log{Series::events(folder)};
  for (Position from = start - std::min(start, kWarmUp); from != kNoPosition;) {
    const auto is_before = [&](const Block& block) { return block.head.position <= from; };
    log.seek(is_before);
    std::optional<Position> end;
    const Block* block = log.next();
    for (; block != nullptr && is_before(*block); block = log.next()) end = block->head.end();
    if (!end || *end > from) return from;
    const Position unused = std::min(block != nullptr ? block->head.position : start, start) - from;
    from = *end - std::min(*end, unused);
  }
  return kNoPosition;
}

}  // namespace

/// Once adds have been trimmed, only a checkpoint has the open orders, so it begins at no less.
Position warm_up_before(const Path& folder, Position start, bool recalls_orders) {
  const Position from = count_back(folder, start);
  if (!recalls_orders || !Ends::of(folder).is_trimmed) return from;
  const std::vector<Position> checkpoints = Series::checkpoints(folder).list();
  return checkpoints.empty() || checkpoints.front() > start ? from
                                                            : std::max(from, checkpoints.front());
}

Result<> Replay::start_at(Position start) {
  const bool needs_orders =
      formats_.schema().life_cycle && (judge_.follows() || judge_.looks_back());
  Checkpoint checkpoint = Checkpoint::before(
      judge_.looks_back() ? warm_up_before(formats_.folder(), start, judge_.recalls_orders())
                          : start,
      formats_, limits_, needs_orders ? Checkpoint::Parts::kAll : Checkpoint::Parts::kBookmark);
  // So that a start which has left the journal is a gap.
  const Ends ends =
      checkpoint.bookmark.position == kNoPosition ? Ends::of(formats_.folder()) : Ends{};
  if (ends.first && start < ends.first->head.position) checkpoint.bookmark.position = start;

  const std::vector<Picture::Item> orders = checkpoint.picture->orders();
  TRY_ASSIGN(const auto matches, judge_.match_items(orders));
  TRY(start_after(checkpoint.bookmark, orders, matches));
  start_ = start;
  return {};
}

Result<> Replay::start_after(const Bookmark& bookmark, std::span<const Picture::Item> items,
                             std::span<const matcher::Match> matches) {
  TRY(judge_.move_to(bookmark.position));
  judge_.adopt(items, matches);
  cursor_.go_to(bookmark);
  start_ = bookmark.position;
  return {};
}

Result<std::optional<Replay::Step>> Replay::next(Position until) {
  const Position before = cursor_.position();
  TRY_ASSIGN(const Position change, judge_.move_to(before));
  const Position limit = std::min({until, change, before < start_ ? start_ : kNoEnd});
  const std::optional<Entry> entry = cursor_.next(limit);
  if (!entry) return cursor_.position() != before ? std::optional{Step{}} : std::nullopt;

  Step step{*entry};
  if (entry->kind == Entry::Kind::kBeginSession) judge_.begin_session();
  if (entry->kind == Entry::Kind::kEvents) step.matches = judge_.match(entry->events);
  step.withheld = judge_.take_withheld();
  if (entry->position < start_) return Step{};
  const bool is_gap = entry->kind == Entry::Kind::kGap;
  return std::exchange(is_in_gap_, is_gap) && is_gap ? Step{} : step;
}

}  // namespace penstock::journal
