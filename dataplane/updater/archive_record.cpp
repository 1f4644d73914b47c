#include "dataplane/updater/archive_record.h"

#include <algorithm>

namespace penstock::dataplane {
namespace {

constexpr Duration kWaitForCatchUp = std::chrono::seconds{2};

}  // namespace

Result<> ArchiveRecord::check(const Wish& wish, std::size_t others, const StreamTable& streams,
                              const std::function<void()>& nudge) const {
  // A restart brings all the stored snapshots at once.
  if (has_begun_ && archive_->catch_ups() + others >= plant::kMaxCatchUps) {
    return fail("{} of the channel's streams are catching up, which is the limit",
                plant::kMaxCatchUps);
  }
  if (!streams.running().contains(wish.to)) return {};
  if (wish.rewind)
    return fail("the stream to {} is running, so it cannot go back", to_string(wish.to));
  const auto earlier = detours_.find(wish.to);
  const std::shared_ptr<Detour> detour =
      earlier != detours_.end() ? earlier->second.lock() : nullptr;
  for (const Instant end = Clock::now() + kWaitForCatchUp; detour && !detour->is_over(); nudge()) {
    if (Clock::now() < end) continue;
    return fail(
        "the stream to {} is being sent from the journal, so it cannot take a snapshot: it has yet "
        "to catch up, or began with --from and a filter that looks back",
        to_string(wish.to));
  }
  return {};
}

void ArchiveRecord::note(Archive::Change change, std::vector<Wish> wishes) {
  change_ = std::move(change);
  wishes_ = std::move(wishes);
}

void ArchiveRecord::fill_in(ChannelPlan& plan, Channel& channel, const StreamTable& streams,
                            const matcher::Selection& selection) {
  if (!has_begun_ && !change_) change_.emplace();
  if (!change_) return;
  std::erase_if(detours_, [](const auto& each) { return each.second.expired(); });
  std::set<Endpoint> detoured;
  for (const auto& [to, rewind] : std::exchange(wishes_, {})) {
    const StreamTable::Record& record = streams.running().at(to);
    ChannelPlan::Difference& shard = plan.shards[selection.shard_of(record.target)];
    auto detour = std::make_shared<Detour>(*record.stream, record.target, record.options,
                                           std::ranges::count(shard.opened, record.target) != 0);
    detours_[to] = detour;
    detoured.insert(to);
    shard.detours.push_back(detour.get());
    change_->catch_ups.push_back({std::move(detour), to, rewind});
  }
  if (std::exchange(has_begun_, true)) {
    archive_->hold();
  } else {
    const bool is_in_session = archive_->recorder().state().is_in_session;
    if (is_in_session) bereft_ = archive_->followers();
    archive_->record(*std::exchange(change_, std::nullopt), archive_->recorder().position());
    if (is_in_session) resume(plan, channel, streams, detoured);
    archive_->start();
  }
  tell_the_bereft(plan, channel.fanout(), streams, selection, detoured);
}

void ArchiveRecord::tell_the_bereft(ChannelPlan& plan, const Fanout& fanout,
                                    const StreamTable& streams, const matcher::Selection& selection,
                                    const std::set<Endpoint>& detoured) {
  if (resumed_ != fanout.name()) bereft_.clear();
  if (std::ranges::all_of(plan.shards, [](const auto& each) { return each.opened.empty(); }))
    return;
  std::erase_if(bereft_, [&](Endpoint to) {
    const auto found = streams.running().find(to);
    if (found == streams.running().end()) return false;
    const StreamTable::Record& record = found->second;
    if (!record.options.follow.empty() && !detoured.contains(to))
      plan.shards[selection.shard_of(record.target)].bereft.push_back(record.stream.get());
    return true;
  });
}

void ArchiveRecord::retire_plan(const Channel& channel) {
  if (change_)
    archive_->record(*std::exchange(change_, std::nullopt), channel.fanout().took_up_at());
}

/// No worker has the channel yet. The first will store the plan's patches again, which is harmless.
void ArchiveRecord::resume(const ChannelPlan& plan, Channel& channel, const StreamTable& streams,
                           const std::set<Endpoint>& detoured) {
  plan.reader_patch.apply();
  for (const ChannelPlan::Difference& shard : plan.shards) shard.patch.apply();
  const journal::Head& state = archive_->recorder().state();
  const std::vector<journal::PublisherMark> marks = archive_->painter().publishers();
  resumed_ = state.name;
  channel.resume({state.name, state.number, marks});

  matcher::BurstReader& reader = channel.fanout().reader();
  reader.learn(archive_->painter().cursor().bookmark().lookups);
  if (reader.looks_back()) remember_again(reader);
  follow_orders_again(channel.fanout(), streams, detoured);
}

void ArchiveRecord::remember_again(matcher::BurstReader& reader) {
  const journal::Position end = archive_->former_end();
  const journal::Position from =
      journal::warm_up_before(archive_->formats().folder(), end, reader.recalls_orders());
  const journal::Checkpoint earlier = journal::Checkpoint::before(
      from, archive_->formats(), archive_->settings().limits, journal::Checkpoint::Parts::kAll);
  journal::remind_of_orders(reader, earlier.picture->orders());
  journal::Cursor cursor{archive_->formats()};
  cursor.go_to(earlier.bookmark);
  while (const std::optional<journal::Entry> entry = cursor.next(end)) {
    if (entry->kind == journal::Entry::Kind::kBeginSession) reader.forget_all_but_lookups();
    reader.remember(entry->events);
  }
}

/// Each open order's add meets the filters that were in force when it came.
void ArchiveRecord::follow_orders_again(Fanout& fanout, const StreamTable& streams,
                                        const std::set<Endpoint>& detoured) {
  const auto follows = [](const auto& each) { return !each.second.options.follow.empty(); };
  if (bereft_.empty() && std::ranges::none_of(streams.running(), follows)) return;
  const std::vector<journal::Picture::Item> orders = archive_->painter().picture().orders();
  if (orders.empty()) return bereft_.clear();
  const auto is_in_doubt = [&](const journal::Version& version) {
    const auto met = std::ranges::lower_bound(orders, version.judges_from(), {},
                                              &journal::Picture::Item::position);
    return met != orders.end() && met->position < version.until &&
           journal::needs_past_to_follow(archive_->formats().schema(), version);
  };
  std::vector<journal::Judge::Term> terms;
  for (const auto& [to, record] : streams.running()) {
    if (record.options.follow.empty() || detoured.contains(to)) continue;
    std::vector<journal::Version> versions = archive_->versions_of(to);
    // One that could not start in the run before has lost its earlier versions.
    const bool has_missed_run = bereft_.insert(to).second;
    if (!has_missed_run && std::ranges::none_of(versions, is_in_doubt)) bereft_.erase(to);
    for (journal::Version& version : versions) terms.push_back({std::move(version), record.target});
  }
  if (!terms.empty()) adopt(fanout, terms, orders, streams.targets());
}

/// Each of these filters has compiled before, but there may be no room for all at once.
void ArchiveRecord::adopt(Fanout& fanout, std::span<const journal::Judge::Term> terms,
                          std::span<const journal::Picture::Item> orders, std::size_t targets) {
  journal::Judge judge{archive_->formats(), archive_->settings().limits, targets};
  const auto matches =
      judge.set_terms({terms.begin(), terms.end()}, journal::Judge::Purpose::kItemsAlone)
          .and_then([&] { return judge.match_items(orders); });
  if (matches) {
    for (const auto [order, target] : *matches)
      fanout.shard_of(target).selector().adopt(target, orders[order].id, orders[order].quantity);
  } else if (terms.size() > 1) {
    adopt(fanout, terms.first(terms.size() / 2), orders, targets);
    adopt(fanout, terms.subspan(terms.size() / 2), orders, targets);
  }
}

}  // namespace penstock::dataplane
