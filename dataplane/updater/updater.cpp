#include "dataplane/updater/updater.h"

#include <algorithm>
#include <new>

#include "dataplane/stream/session_name.h"
#include "dataplane/updater/archive_record.h"
#include "dataplane/updater/trunk_record.h"

namespace penstock::dataplane {

namespace {

constexpr Duration kLongestWindUp = std::chrono::milliseconds{500};

Result<> prepare_within_memory(Draft& draft, absl::FunctionRef<Result<>(Draft&)> prepare) {
  try {
    return prepare(draft);
  } catch (const std::bad_alloc&) {
    return fail("the data plane has no memory left for this change");
  }
}

}  // namespace

Result<> Updater::make(absl::FunctionRef<Result<>(Draft&)> prepare) {
  Draft draft{ledger_, site_, nudge_};
  Result<> prepared = prepare_within_memory(draft, prepare);
  publish(prepared ? draft.commit() : draft.abandon());
  draft.rewiring().finish(*this, ledger_.mutex);
  if (draft.rewiring().has_rehearsed()) TRY(make([](Draft& next) { return next.prepare({}); }));
  return prepared;
}

Result<> Updater::apply(const plant::Change& change) {
  if (change.at) return book(change, *change.at);
  if (!change.only_cancels_from) {
    TRY(make([&](Draft& draft) { return draft.prepare(change); }));
  } else if (!is_in_force(change)) {
    return fail(
        "the channel has a twin, and its feed is running; give both the change with the same "
        "--at-seq, beyond event {}. Without, it can only put back what runs now, to cancel a "
        "booking",
        *change.only_cancels_from);
  }
  if (!has_bookings()) return {};
  const std::set<std::string_view> names = change.subscriptions();
  for (const auto& [name, channel] : ledger_.channels) {
    const bool is_new = std::ranges::count(change.add_channels, name, &plant::Channel::name) != 0;
    if (!is_new && channel->agenda().leave_out(names)) replan(*channel);
  }
  return {};
}

Result<> Updater::book(const plant::Change& change, const plant::Place& place) {
  const auto found = ledger_.channels.find(place.channel);
  if (found == ledger_.channels.end() || found->second->appointment() == nullptr) {
    return fail("no feed is running as channel '{}'", place.channel);
  }
  ChannelRecord& channel = *found->second;

  // A rehearsal, so that a refusal comes now, while someone is there to read it.
  Draft draft{ledger_, site_, nudge_};
  draft.touch(channel);
  // What these will be by then is for the control process to check.
  std::set<std::string_view> changed_before;
  channel.agenda().list_subscriptions(changed_before);
  for (const std::string_view name : changed_before) {
    draft.remove_subscription(Ledger::name_of(name));
  }
  Result<> rehearsed =
      prepare_within_memory(draft, [&](Draft& own) { return own.prepare(change); });
  if (rehearsed) channel.agenda().book(change);
  publish(draft.abandon());
  TRY(std::move(rehearsed));

  // The feed now stops in time, unless it is there already. A twin that is out sends nothing, and
  // needs the changes that it has missed in order to rejoin.
  const plant::ChannelReport feed = channel.report();
  const bool is_running =
      feed.is_in_session() && (place.session.empty() || place.session == feed.session);
  if (!is_running || feed.next_sequence <= place.number || feed.twin == "out") return {};
  channel.agenda().cancel_last();
  replan(channel);
  return fail("channel '{}' has passed event {}, and is at {}; nothing was changed", place.channel,
              place.number, feed.next_sequence);
}

void Updater::keep_appointments(ChannelRecord& channel) {
  Agenda& agenda = channel.agenda();
  while (!agenda.empty()) {
    const std::optional<Appointment::Call> call = channel.appointment()->call();
    if (!call || call->id != agenda.first_id()) return;
    const plant::Change change = agenda.take_first(call->is_late);
    const Result<> made = make([&](Draft& draft) {
      draft.touch(channel);
      return draft.prepare(change);
    });
    if (!made) agenda.note_failure();
  }
}

bool Updater::has_bookings() const {
  return std::ranges::any_of(ledger_.channels,
                             [](const auto& each) { return !each.second->agenda().empty(); });
}

/// Of the channels that the plant lacks or has in another form, and all that derive from them.
plant::Change Updater::removal_of_strangers(const plant::Plant& plant) const {
  plant::Change removals;
  for (const ChannelRecord* channel : ledger_.sources_first()) {
    const plant::Channel& spec = channel->spec();
    const bool loses_source = std::ranges::any_of(
        removals.remove_channels, [&](const std::string& name) { return spec.derives_from(name); });
    const auto wanted = std::ranges::find(plant.channels, spec.name, &plant::Channel::name);
    if (loses_source || wanted == plant.channels.end() || !spec.can_become(wanted->as_run_here())) {
      removals.remove_channels.push_back(spec.name);
    }
  }
  return removals;
}

Result<> Updater::reconcile(const plant::Plant& plant) {
  // Channels go first, in a change of their own, as others may be about to take their addresses.
  const plant::Change removals = removal_of_strangers(plant);
  if (!removals.remove_channels.empty()) TRY(apply(removals));

  plant::Change change{.booked = plant.booked, .are_lapsed = true};
  for (const plant::Channel& channel : plant.channels) {
    const auto running = ledger_.channels.find(channel.name);
    if (running == ledger_.channels.end()) {
      change.add_channels.push_back(channel);
    } else if (running->second->spec() != channel.as_run_here()) {
      change.revise_channels.push_back(channel);
    }
  }
  // The plant has these as they will be, and their booked changes will get them there.
  std::set<std::string_view> booked;
  for (const auto& [name, channel] : ledger_.channels) channel->agenda().list_subscriptions(booked);
  absl::flat_hash_set<Ledger::Name> wanted;
  for (const std::string_view name : booked) wanted.insert(Ledger::name_of(name));
  for (const plant::Subscription& subscription : plant.subscriptions) {
    wanted.insert(Ledger::name_of(subscription.name));
    if (booked.contains(subscription.name) || is_running(subscription)) continue;
    change.put_subscriptions.push_back(subscription);
  }
  return make([&](Draft& draft) -> Result<> {
    for (const auto& [name, held] : ledger_.subscriptions) {
      if (!wanted.contains(name)) draft.remove_subscription(name);
    }
    return draft.prepare(change);
  });
}

bool Updater::is_running(const plant::Subscription& subscription) const {
  const auto found = ledger_.subscriptions.find(Ledger::name_of(subscription.name));
  if (found == ledger_.subscriptions.end()) return false;
  const Ledger::Subscription& held = found->second;
  const StreamTable::Record& stream = held.channel->streams()[held.ticket.target];
  return held.hash == hash_of(subscription) && held.channel->spec().name == subscription.channel &&
         stream.to == subscription.to && stream.options == subscription.options;
}

bool Updater::is_in_force(const plant::Change& change) const {
  const auto exists = [&](const std::string& name) {
    return ledger_.subscriptions.contains(Ledger::name_of(name));
  };
  return std::ranges::none_of(change.remove_subscriptions, exists) &&
         std::ranges::all_of(change.put_subscriptions, std::bind_front(&Updater::is_running, this));
}

void Updater::do_chores() {
  for (const auto& [name, channel] : ledger_.channels) {
    keep_appointments(*channel);
    for (FormatTray* tray : channel->trays()) judge_format(*channel, *tray);
    if (channel->selection().wants_commit() ||
        (channel->trunk() != nullptr && channel->trunk()->selection().wants_commit())) {
      replan(*channel);
    }
    if (channel->stage() != nullptr) drop_emptied_inflows(*channel);
  }
  captures_.tidy(Clock::now(), [this] { site_.rcu.await_whole_polls(nudge_); });
}

void Updater::drop_emptied_inflows(ChannelRecord& channel) {
  if (!channel.stage()->has_emptied_an_inflow()) return;
  std::unique_lock reports{ledger_.mutex};
  channel.stage()->drop_emptied_inflows();
  reports.unlock();
  replan(channel);
}

void Updater::judge_format(ChannelRecord& channel, FormatTray& tray) {
  const std::optional<FormatTray::Application> application = tray.application();
  if (!application) return;
  const Result<> verdict = channel.admit(*application);
  if (!verdict) return tray.refuse(verdict.error().message);
  // Those that derive from it learn the format first, so that none meets it unprepared.
  const std::set<ChannelRecord*> downstream =
      spread_formats(Draft{ledger_, site_, nudge_}.graph().value());
  if (!downstream.empty()) replan(downstream);
  replan(channel);
  tray.accept();
}

Archive* Updater::archive_of(std::string_view channel) {
  const auto found = ledger_.channels.find(channel);
  ArchiveRecord* record = found != ledger_.channels.end() ? found->second->archive() : nullptr;
  return record != nullptr ? &record->archive() : nullptr;
}

void Updater::remove_all() {
  plant::Change change;
  for (const auto& [name, channel] : ledger_.channels) change.remove_channels.push_back(name);
  std::ignore = apply(change);  // nothing refuses a removal
}

void Updater::replan(const std::set<ChannelRecord*>& channels) {
  for (ChannelRecord* channel : channels) channel->make_plan();
  publish({.replanned = {channels.begin(), channels.end()}});
}

void Updater::begin_epoch() {
  ++ledger_.epoch;
  publish_plans({});
}

void Updater::publish(const Draft::News& news) {
  std::vector<ChannelRecord*> lingering;
  for (const auto& channel : news.removed) {
    if (channel->stage() != nullptr) lingering.push_back(channel.get());
  }
  publish_plans(news.removed, lingering);
  for (const ChannelRecord* channel : news.replanned) await_shards(*channel);
  for (const auto& channel : news.removed) await_shards(*channel);
  const auto is_sharded = [](const auto& channel) { return channel->relay() != nullptr; };
  if (std::ranges::any_of(news.removed, is_sharded)) publish_plans({}, lingering);
  for (ChannelRecord* channel : news.replanned) channel->retire_plan();
  close_in_turn(std::move(lingering));
}

/// Each derived channel outlasts its sources, to pass on the last that they give as they close.
void Updater::close_in_turn(std::vector<ChannelRecord*> lingering) {
  const Instant deadline = Clock::now() + kLongestWindUp;
  while (!lingering.empty()) {
    std::vector<ChannelRecord*> later;
    for (ChannelRecord* channel : lingering) {
      const auto feeds_it = [&](const ChannelRecord* other) {
        return channel->spec().derives_from(other->spec().name);
      };
      std::ranges::any_of(lingering, feeds_it) ? later.push_back(channel)
                                               : channel->stage()->wind_up(deadline, nudge_);
    }
    lingering = std::move(later);
    publish_plans({}, lingering);
  }
}

void Updater::publish_plans(std::span<const std::unique_ptr<ChannelRecord>> finishing,
                            std::span<ChannelRecord* const> lingering) {
  std::vector<WorkerPlan> plans(site_.workers.size(), WorkerPlan{.epoch = ledger_.epoch});
  for (const ChannelRecord* channel : ledger_.sources_first()) channel->assign_to(plans);
  for (const ChannelRecord* channel : lingering) channel->assign_to(plans);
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
      if (inquiry.only_slow_streams && !next->second.stream->has_had_trouble()) continue;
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
