#include "dataplane/updater/updater.h"

#include <algorithm>
#include <new>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

Result<> Updater::apply(const plant::Change& change, std::span<const Ledger::Name> also_removed) {
  Draft draft{ledger_, site_};
  Result<> prepared;
  try {
    for (const Ledger::Name& name : also_removed) draft.remove_subscription(name);
    prepared = draft.prepare(change);
  } catch (const std::bad_alloc&) {
    prepared = fail("the data plane has no memory left for this change");
  }
  publish(prepared ? draft.commit() : draft.abandon());
  return prepared;
}

Result<> Updater::reconcile(const plant::Plant& plant) {
  // Channels go first, in a change of their own, as others may be about to take their addresses.
  plant::Change removals;
  for (const auto& [name, channel] : ledger_.channels) {
    if (std::ranges::find(plant.channels, channel->spec()) == plant.channels.end()) {
      removals.remove_channels.push_back(name);
    }
  }
  if (!removals.remove_channels.empty()) TRY(apply(removals));

  plant::Change change;
  for (const plant::Channel& channel : plant.channels) {
    if (!ledger_.channels.contains(channel.name)) change.add_channels.push_back(channel);
  }
  absl::flat_hash_set<Ledger::Name> wanted;
  for (const plant::Subscription& subscription : plant.subscriptions) {
    wanted.insert(Ledger::name_of(subscription.name));
    if (!is_running(subscription)) change.put_subscriptions.push_back(subscription);
  }
  std::vector<Ledger::Name> unwanted;
  for (const auto& [name, held] : ledger_.subscriptions) {
    if (!wanted.contains(name)) unwanted.push_back(name);
  }
  return apply(change, unwanted);
}

bool Updater::is_running(const plant::Subscription& subscription) const {
  const auto found = ledger_.subscriptions.find(Ledger::name_of(subscription.name));
  if (found == ledger_.subscriptions.end()) return false;
  const Ledger::Subscription& held = found->second;
  const StreamTable::Record& stream = held.channel->streams()[held.ticket.target];
  return held.hash == hash_of(subscription) && held.channel->spec().name == subscription.channel &&
         stream.to == subscription.to && stream.options == subscription.options;
}

void Updater::do_chores() {
  for (const auto& [name, channel] : ledger_.channels) {
    if (channel->tray() != nullptr) judge_format(*channel);
    if (channel->selection().wants_commit()) replan(*channel);
  }
}

void Updater::judge_format(ChannelRecord& channel) {
  FormatTray& tray = *channel.tray();
  const std::optional<FormatTray::Application> application = tray.application();
  if (!application) return;
  std::unique_lock reports{ledger_.mutex};
  const Result<> verdict = channel.admit(*application);
  reports.unlock();
  if (!verdict) return tray.refuse(verdict.error().message);
  replan(channel);
  tray.accept();
}

void Updater::remove_all() {
  plant::Change change;
  for (const auto& [name, channel] : ledger_.channels) change.remove_channels.push_back(name);
  std::ignore = apply(change);  // nothing refuses a removal
}

void Updater::replan(ChannelRecord& channel) {
  channel.make_plan();
  publish({.replanned = {&channel}});
}

void Updater::publish(const Draft::News& news) {
  publish_plans(news.removed);
  for (const ChannelRecord* channel : news.replanned) await_shards(*channel);
  for (const auto& channel : news.removed) await_shards(*channel);
  const auto is_sharded = [](const auto& channel) { return channel->relay() != nullptr; };
  if (std::ranges::any_of(news.removed, is_sharded)) publish_plans({});
  for (ChannelRecord* channel : news.replanned) channel->retire_plan();
}

void Updater::publish_plans(std::span<const std::unique_ptr<ChannelRecord>> finishing) {
  std::vector<WorkerPlan> plans(site_.workers.size());
  for (const auto& [name, channel] : ledger_.channels) channel->assign_to(plans);
  for (const auto& channel : finishing) channel->assign_taps_to(plans);
  for (std::size_t worker = 0; worker < plans.size(); ++worker) {
    std::ranges::sort(plans[worker].inlets, {}, &WorkerPlan::Inlet::address);
    site_.workers[worker]->publish(plans[worker]);
  }
  site_.rcu.await_whole_polls(nudge_);
  plans_ = std::move(plans);
}

/// The other shards take a plan up at its place in the relay. The wait for their polls is for the
/// packets that they sent by a route which is about to go.
void Updater::await_shards(const ChannelRecord& channel) const {
  const Relay* relay = channel.relay();
  if (relay == nullptr) return;
  for (const std::uint64_t sent = relay->sent(); relay->taken() < sent;) nudge_();
  site_.rcu.await_whole_polls(nudge_);
}

plant::Report Updater::inspect(const plant::Inquiry& inquiry) {
  const std::scoped_lock changes{ledger_.mutex};
  plant::Report report;
  for (const auto& [name, channel] : ledger_.channels) {
    report.channels.push_back(channel->report());
    if (name < inquiry.after_channel) continue;
    const auto& streams = channel->streams().running();
    auto next = name == inquiry.after_channel && inquiry.after_to
                    ? streams.upper_bound(*inquiry.after_to)
                    : streams.begin();
    for (; next != streams.end() && report.streams.size() < inquiry.max_streams; ++next) {
      report.streams.push_back(channel->report(next->second));
    }
  }
  for (const std::string& name : inquiry.subscriptions) {
    const auto found = ledger_.subscriptions.find(Ledger::name_of(name));
    if (found == ledger_.subscriptions.end()) continue;
    const auto& [channel, ticket, hash, earlier] = found->second;
    report.subscriptions.push_back({name, channel->selection().matches(ticket) - earlier,
                                    channel->report(channel->streams()[ticket.target]).recovery});
  }
  for (std::size_t port = 0; port < site_.config.ports.size(); ++port) {
    report.ports.push_back({site_.config.ports[port].name, site_.network->port(port).readings()});
  }
  for (std::size_t worker = 0; worker < site_.workers.size(); ++worker) {
    report.workers.push_back({std::to_string(worker), site_.workers[worker]->readings()});
  }
  return report;
}

}  // namespace penstock::dataplane
