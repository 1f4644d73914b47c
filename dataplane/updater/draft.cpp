#include "dataplane/updater/draft.h"

#include <algorithm>
#include <numeric>

#include "dataplane/stream/session_name.h"
#include "dataplane/updater/archive_record.h"
#include "dataplane/updater/trunk_record.h"

namespace penstock::dataplane {
namespace {

Failure refusal_of(const plant::Subscription& subscription, const Error& error) {
  return fail("{}{}", plant::prefix_for(subscription.name), error.message);
}

}  // namespace

void Draft::remove_subscription(Ledger::Name name) {
  const auto found = ledger_.subscriptions.find(name);
  if (found == ledger_.subscriptions.end() || !leaving_.insert(name).second) return;
  const Ledger::Subscription& held = found->second;
  held.channel->streams().leave(held.ticket.target, held.hash);
  edits_[held.channel].leaving.push_back(held.ticket);
  edits_[held.channel].leaving_names.push_back(name);
}

Result<> Draft::prepare(const plant::Change& change) {
  for (const auto& [name, position] : change.rewinds) rewinds_[name] = position;
  are_lapsed_ = change.are_lapsed;
  for (const std::string& name : change.remove_subscriptions) {
    remove_subscription(Ledger::name_of(name));
  }
  for (const std::string& name : change.remove_channels) {
    if (ChannelRecord* channel = find_channel(name)) removed_.insert(channel);
  }
  // Those that name their address go first, so that none finds it given away.
  std::vector<const plant::Channel*> added;
  for (const bool takes_any : {false, true}) {
    for (const plant::Channel& channel : change.add_channels) {
      if (channel.listen.empty() == takes_any)
        added.push_back(&specs_.emplace_back(channel.as_run_here()));
    }
  }
  std::stable_partition(added.begin(), added.end(),
                        [](const plant::Channel* each) { return !each->derived; });
  for (const plant::Channel* channel : plant::sources_first(added)) TRY(add_channel(*channel));
  for (const plant::Channel& channel : change.revise_channels) {
    TRY(revise_channel(specs_.emplace_back(channel.as_run_here())));
  }
  for (const plant::Interests& interests : change.interests) {
    ChannelRecord* channel = find_channel(interests.channel);
    if (channel == nullptr || channel->trunk() == nullptr) continue;
    touch(*channel);
    interests_.emplace_back(channel, &interests);
  }
  TRY(sort_by_channel(change.put_subscriptions));
  for (auto& [channel, edit] : edits_) {
    TRY(plan_catch_ups(*channel, edit));
    TRY(add_subscriptions(*channel, edit));
  }
  for (const plant::Change& later : change.booked) {
    const auto channel = later.at ? added_.find(later.at->channel) : added_.end();
    if (channel != added_.end()) channel->second->agenda().book(later);
  }
  TRY_ASSIGN(GraphView view, graph());
  return rewiring_.prepare(std::move(view));
}

Result<GraphView> Draft::graph() const {
  std::vector<GraphView::Node> nodes;
  bool has_derived = false;
  for (const Ledger::Channels* channels : {&std::as_const(ledger_.channels), &added_}) {
    for (const auto& [name, channel] : *channels) {
      if (removed_.contains(channel.get())) continue;
      const auto revised = revised_.find(channel.get());
      const bool is_revised = revised != revised_.end();
      nodes.push_back({channel.get(), is_revised ? revised->second : &channel->spec(),
                       is_revised || channels == &added_});
      has_derived = has_derived || channel->stage() != nullptr;
    }
  }
  return has_derived ? GraphView::make(nodes) : GraphView{};
}

ChannelRecord* Draft::find_channel(std::string_view name) const {
  if (const auto fresh = added_.find(name); fresh != added_.end()) return fresh->second.get();
  const auto old = ledger_.channels.find(name);
  return old == ledger_.channels.end() || removed_.contains(old->second.get()) ? nullptr
                                                                               : old->second.get();
}

Result<> Draft::add_channel(const plant::Channel& channel) {
  if (find_channel(channel.name) != nullptr) {
    return fail("channel '{}' already exists", channel.name);
  }
  ChannelRecord::Input input;
  if (channel.derived) {
    const std::vector<std::string>& from = channel.derived->from;
    const ChannelRecord* first = from.empty() ? nullptr : find_channel(from.front());
    if (first == nullptr) return fail("its source is not running");
    input = {first->schema(), std::ranges::any_of(from, [&](const std::string& name) {
               const ChannelRecord* source = find_channel(name);
               return source == nullptr || source->misses_downtime();
             })};
  }
  TRY_ASSIGN(auto record,
             ChannelRecord::open(channel, workers_for(channel), site_, std::move(input)));
  edits_[record.get()];
  added_[channel.name] = std::move(record);
  return {};
}

Result<> Draft::revise_channel(const plant::Channel& channel) {
  ChannelRecord* record = find_channel(channel.name);
  if (record == nullptr || (record->stage() != nullptr) != channel.derived.has_value()) {
    return fail("no such channel as '{}' is running", channel.name);
  }
  if (!channel.derived || channel.route) touch(*record);
  revised_[record] = &channel;
  return {};
}

/// A derived channel stays with its source, where an event reaches it in the same poll.
std::vector<unsigned> Draft::workers_for(const plant::Channel& channel) const {
  if (!channel.derived) return least_busy_workers(channel.workers);
  const std::optional<unsigned> chosen = channel.derived->worker;
  if (chosen && *chosen < site_.workers.size()) return {*chosen};
  return {find_channel(channel.derived->from.front())->workers().front()};
}

/// Fewer if the configuration now has fewer, which changes no stream's content.
std::vector<unsigned> Draft::least_busy_workers(std::size_t count) const {
  std::vector<std::size_t> shards(site_.workers.size());
  for (const Ledger::Channels* channels : {&std::as_const(ledger_.channels), &added_}) {
    for (const auto& [name, channel] : *channels) {
      for (const unsigned worker : channel->workers()) {
        shards[worker] += removed_.contains(channel.get()) ? 0 : 1;
      }
    }
  }
  std::vector<unsigned> workers(shards.size());
  std::iota(workers.begin(), workers.end(), 0);
  std::ranges::stable_sort(workers, {}, [&](unsigned worker) { return shards[worker]; });
  workers.resize(std::clamp<std::size_t>(count, 1, workers.size()));
  return workers;
}

Result<> Draft::sort_by_channel(std::span<const plant::Subscription> subscriptions) {
  absl::flat_hash_set<std::string_view> names;
  for (const plant::Subscription& each : subscriptions) {
    ChannelRecord* channel = find_channel(each.channel);
    if (channel == nullptr) {
      return refusal_of(each, {fmt::format("there is no channel '{}'", each.channel)});
    }
    if (!names.insert(each.name).second) return refusal_of(each, {"the change has it twice"});
    remove_subscription(Ledger::name_of(each.name));
    edits_[channel].coming.push_back(&each);
  }
  return {};
}

Result<> Draft::add_subscriptions(ChannelRecord& channel, Edit& edit) {
  const auto open = std::bind_front(&ChannelRecord::open_stream, &channel);
  std::vector<matcher::Selection::Request> requests;
  requests.reserve(edit.coming.size());
  for (const plant::Subscription* each : edit.coming) {
    const Result<matcher::TargetId> target = channel.streams().join(*each, hash_of(*each), open);
    if (!target) return refusal_of(*each, target.error());
    requests.push_back(
        {each->filter, {each->options.follow, each->options.include_status}, *target});
  }
  auto tickets = channel.selection().add(requests);
  if (!tickets) return refusal_of(*edit.coming[tickets.error().position], tickets.error().error);
  edit.tickets = std::move(*tickets);
  return {};
}

Result<> Draft::plan_catch_ups(ChannelRecord& channel, Edit& edit) const {
  for (const plant::Subscription* each : edit.coming) {
    const auto rewind = rewinds_.find(each->name);
    if (rewind == rewinds_.end() && !each->has_snapshot) continue;
    if (channel.archive() == nullptr) return refusal_of(*each, {"the channel has no journal"});
    const ArchiveRecord::Wish wish{
        each->to, rewind != rewinds_.end() ? std::optional{rewind->second} : std::nullopt};
    const auto [planned, is_new] = edit.catch_ups.try_emplace(wish.to, wish.rewind);
    if (planned->second.has_value() != wish.rewind.has_value()) {
      return refusal_of(*each, {"a stream cannot begin both with a snapshot and in the past"});
    }
    planned->second = std::min(planned->second, wish.rewind);
    if (!is_new) continue;
    const Result<> possible =
        channel.archive()->check(wish, edit.catch_ups.size() - 1, channel.streams(), nudge_);
    if (!possible) return refusal_of(*each, possible.error());
  }
  return {};
}

void Draft::tell_archive(ChannelRecord& channel, const Edit& edit) const {
  std::vector<ArchiveRecord::Wish> wishes;
  wishes.reserve(edit.catch_ups.size());
  for (const auto& [to, rewind] : edit.catch_ups) wishes.push_back({to, rewind});
  channel.archive()->note({edit.leaving_names, edit.coming, rewinds_}, std::move(wishes));
}

Draft::News Draft::commit() {
  News news;
  std::map<ChannelRecord*, StreamTable::Outcome> streams;
  {
    const std::scoped_lock reports{ledger_.mutex};
    enter_subscriptions();
    for (const auto& [channel, spec] : revised_) channel->revise(*spec);
    rewiring_.commit();
    for (ChannelRecord* channel : rewiring_.touched()) touch(*channel);
    for (ChannelRecord* channel : removed_) {
      for (ChannelRecord* source : Rewiring::unlink(*channel)) touch(*source);
    }
    for (ChannelRecord* channel : removed_) {
      news.removed.push_back(std::move(ledger_.channels.extract(channel->spec().name).mapped()));
      edits_.erase(channel);
    }
    ledger_.channels.merge(added_);
    for (const auto& [channel, edit] : edits_) {
      streams[channel] = channel->streams().commit();
      channel->membership().change(edit.leaving_names, edit.coming, are_lapsed_);
    }
  }
  for (const auto& [channel, interests] : interests_) channel->trunk()->take(*interests);
  for (const auto& [channel, edit] : edits_) {
    for (const matcher::Selection::Ticket ticket : edit.leaving) {
      channel->selection().remove(ticket);
    }
    if (channel->archive() != nullptr) tell_archive(*channel, edit);
    channel->make_plan(std::move(streams.at(channel)));
    news.replanned.push_back(channel);
  }
  return news;
}

void Draft::enter_subscriptions() {
  auto& all = ledger_.subscriptions;
  for (const Ledger::Name& name : leaving_) all.erase(name);
  if (!removed_.empty()) {
    absl::erase_if(all, [&](const auto& each) { return removed_.contains(each.second.channel); });
  }
  for (const auto& [channel, edit] : edits_) {
    for (std::size_t i = 0; i < edit.coming.size(); ++i) {
      const plant::Subscription& spec = *edit.coming[i];
      all[Ledger::name_of(spec.name)] = {channel, edit.tickets[i], hash_of(spec),
                                         channel->selection().matches(edit.tickets[i])};
    }
  }
}

Draft::News Draft::abandon() {
  rewiring_.abandon();
  for (ChannelRecord* channel : rewiring_.touched()) touch(*channel);
  for (const auto& [name, channel] : added_) edits_.erase(channel.get());
  News news;
  for (const auto& [channel, edit] : edits_) {
    for (const matcher::Selection::Ticket ticket : edit.tickets) {
      channel->selection().remove(ticket);
    }
    channel->streams().abandon();
    channel->make_plan();
    news.replanned.push_back(channel);
  }
  return news;
}

}  // namespace penstock::dataplane
