#include "dataplane/archive/catch_up.h"

#include <algorithm>

#include "schemas/order_step.h"

namespace penstock::dataplane {
namespace {

/// Then the other catch-ups have their turn.
constexpr int kMaxEntriesInStep = 256;
/// A snapshot of no more events is sent however much the others hold.
constexpr std::size_t kSmallSnapshot = 4096;

}  // namespace

void CatchUp::set_versions(std::vector<journal::Version> versions) {
  versions_ = std::move(versions);
  has_new_versions_ = true;
}

bool CatchUp::step(const journal::Painter& painter, Reach reach) {
  const bool has_sent = send_waiting();
  if (!waiting_.empty() || phase_ == Phase::kDone) return has_sent;
  const Result<bool> has_advanced = advance(painter, reach);
  if (!has_advanced) give_up();
  return has_sent || has_advanced.value_or(true);
}

void CatchUp::forgo() {
  send_gap(1);
  send({.kind = Item::Kind::kForcedJoin});
  phase_ = Phase::kDone;
}

Result<bool> CatchUp::advance(const journal::Painter& painter, Reach reach) {
  if (phase_ == Phase::kNew) {
    const bool has_picture = painter.cursor().position() >= order_.at;
    if (awaits_picture() && !has_picture && !reach.is_stalled) return false;
    replay_.emplace(formats_, limits_);
    if (!order_.rewind) TRY(begin_with_snapshot(painter, reach));
  }
  if (has_new_versions_) TRY(pass_versions_on());
  if (phase_ == Phase::kNew) {
    if (order_.rewind) TRY(replay_->start_at(*order_.rewind));
    phase_ = Phase::kReading;
  }
  if (phase_ == Phase::kAwaitingFence) {
    fence_ = order_.detour->take_answer();
    if (fence_ == journal::kNoPosition) return false;
    phase_ = Phase::kReadingToFence;
  }

  const bool is_fenced = phase_ == Phase::kReadingToFence;
  TRY_ASSIGN(const bool has_read, read_up_to(is_fenced ? std::min(fence_, reach.end) : reach.end));
  const journal::Position position = replay_->position();
  if (reach.is_stalled && position >= reach.end) {
    give_up();
  } else if (is_fenced && position >= fence_) {
    // A shard on another worker may be behind the journal, and then its fence is of no use.
    ask_to_come_back(position == fence_ && changed_.empty() ? Item::Kind::kJoin
                                                            : Item::Kind::kFence);
  } else if (!is_fenced && position >= std::max(reach.end, order_.at)) {
    end_reading();
  } else {
    return has_read;
  }
  return has_read || phase_ != Phase::kReading;
}

Result<> CatchUp::pass_versions_on() {
  has_new_versions_ = false;
  std::erase_if(versions_, [&](const journal::Version& each) { return each.until < snapshot_at_; });
  return replay_->set_versions(versions_);
}

/// All that the new versions match, less what the stream has had by the others.
Result<> CatchUp::begin_with_snapshot(const journal::Painter& painter, Reach reach) {
  const auto is_current = [&](const journal::Version& each) {
    return each.made <= order_.at && order_.at < each.until;
  };
  if (order_.detour->opens()) {
    std::erase_if(versions_, [&](const journal::Version& each) { return each.until < order_.at; });
    for (journal::Version& each : versions_)
      each.has_snapshot = each.has_snapshot || is_current(each);
  }
  const auto is_new = [&](const journal::Version& each) {
    return order_.detour->opens()
               ? each.made <= order_.at
               : each.id >= order_.first_version && each.has_snapshot && each.made == order_.at;
  };
  constexpr matcher::TargetId kHad = 0;
  constexpr matcher::TargetId kWanted = 1;
  std::vector<journal::Judge::Term> terms;
  for (journal::Version version : versions_) {
    const bool is_wanted = is_new(version);
    if (is_wanted) version.until = journal::kNoEnd;
    if (is_wanted || version.made <= order_.at)
      terms.push_back({std::move(version), is_wanted ? kWanted : kHad});
  }
  journal::Judge judge{formats_, limits_, 2};
  TRY(judge.set_terms(std::move(terms), journal::Judge::Purpose::kItemsAlone));

  const journal::Bookmark place = painter.cursor().bookmark();
  const bool is_of_use = place.is_in_session || order_.detour->opens();
  const std::vector<journal::Picture::Item> items =
      is_of_use ? painter.picture().items(judge.follows()) : std::vector<journal::Picture::Item>{};
  TRY_ASSIGN(std::vector<matcher::Match> matches, judge.match_items(items));
  std::vector<const journal::Picture::Item*> fresh;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const auto is_same = [&](std::size_t other) {
      return other < matches.size() && matches[other].event == matches[i].event;
    };
    if (matches[i].target == kWanted && !is_same(i - 1) && !is_same(i + 1))
      fresh.push_back(&items[matches[i].event]);
  }
  std::ranges::sort(fresh, {}, &journal::Picture::Item::rank);
  if (is_of_use && painter.picture().missing() != 0) send_gap(painter.picture().missing());
  if (reach.is_crowded && fresh.size() > kSmallSnapshot) {
    send_gap(fresh.size());
    fresh.clear();
  }
  for (const journal::Picture::Item* item : fresh) {
    schemas::Event event = item->event;
    event.bytes = item->current;
    send_event(event, journal::kNoPosition);
  }

  for (matcher::Match& match : matches) match.target = 0;
  snapshot_at_ = place.position;
  TRY(pass_versions_on());
  return replay_->start_after(place, items, matches);
}

Result<bool> CatchUp::read_up_to(journal::Position end) {
  int entries = 0;
  for (; entries < kMaxEntriesInStep && waiting_.empty() && replay_->position() < end; ++entries) {
    TRY_ASSIGN(const std::optional<journal::Replay::Step> step, replay_->next(end));
    pass_on(step ? *step
                 : journal::Replay::Step{
                       replay_->cursor().give_up_before(end, journal::Loss::kDamage)});
  }
  return entries != 0;
}

void CatchUp::pass_on(const journal::Replay::Step& step) {
  const journal::Entry& entry = step.entry;
  if (!handed_.empty()) note_orders(entry);
  for (const auto [event, target] : step.matches)
    send_event(entry.events[event], entry.position + event);
  if (step.withheld + entry.missing != 0) send_gap(step.withheld + entry.missing);
  if (entry.kind == journal::Entry::Kind::kBeginSession)
    send({.kind = Item::Kind::kBeginSession, .turn = entry.position});
  if (entry.kind == journal::Entry::Kind::kEndSession) send({.kind = Item::Kind::kEndOfSession});
}

void CatchUp::note_orders(const journal::Entry& entry) {
  if (entry.kind == journal::Entry::Kind::kBeginSession) changed_ = handed_;
  const schemas::LifeCycle& cycle = formats_.schema().life_cycle.value();
  for (const schemas::Event& event : entry.events) {
    if (!schemas::concerns_order(event.layout->role)) continue;
    const schemas::OrderStep step{event, cycle};
    if (!handed_.contains(step.id) && !handed_.contains(step.next)) continue;
    handed_.insert({step.id, step.next});
    changed_.insert({step.id, step.next});
  }
}

/// The worker has remembered nothing of the past that was replayed, so a filter that looks back
/// would judge differently there. Such a stream stays with the journal.
void CatchUp::end_reading() {
  if (!order_.rewind || !replay_->judge().looks_back()) return ask_to_come_back(Item::Kind::kFence);
  if (!std::exchange(has_caught_up_, true)) send({.kind = Item::Kind::kCaughtUp});
}

void CatchUp::ask_to_come_back(Item::Kind how) {
  matcher::Selector& own = replay_->judge().selector();
  if (!std::exchange(has_handed_orders_, true)) {
    for (const std::uint64_t order : own.orders()) changed_.insert(order);
  }
  // If the fence was behind, the orders that were handed over may have changed before it.
  if (replay_->position() == fence_ || how == Item::Kind::kForcedJoin) handed_.clear();
  handed_.merge(changed_);
  changed_.clear();
  for (const std::uint64_t order : handed_) {
    const std::optional<std::uint64_t> quantity = own.quantity_of(0, order);
    send({.kind = Item::Kind::kAdoption, .turn = order}, quantity ? bytes_in(*quantity) : Bytes{});
  }
  send({.kind = how});
  phase_ = how == Item::Kind::kForcedJoin ? Phase::kDone : Phase::kAwaitingFence;
}

/// The stream goes live, and is told that something is missing.
void CatchUp::give_up() {
  send_gap(1);
  ask_to_come_back(Item::Kind::kForcedJoin);
}

void CatchUp::send(Item item, Bytes bytes) {
  if (waiting_.empty() && order_.detour->has_room()) return order_.detour->supply(item, bytes);
  item.size = static_cast<std::uint32_t>(bytes.size());
  waiting_.push_back({item, waiting_bytes_.size()});
  waiting_bytes_.insert(waiting_bytes_.end(), bytes.begin(), bytes.end());
}

void CatchUp::send_event(const schemas::Event& event, journal::Position position) {
  Item item = Item::describing(event);
  item.turn = position;
  send(item, event.bytes);
}

bool CatchUp::send_waiting() {
  const std::size_t before = waiting_.size();
  for (; !waiting_.empty() && order_.detour->has_room(); waiting_.pop_front()) {
    const auto& [item, offset] = waiting_.front();
    order_.detour->supply(item, Bytes{waiting_bytes_}.subspan(offset, item.size));
  }
  if (waiting_.empty() && before != 0) waiting_bytes_ = std::vector<std::byte>{};
  return waiting_.size() != before;
}

}  // namespace penstock::dataplane
