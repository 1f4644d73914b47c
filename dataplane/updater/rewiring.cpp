#include "dataplane/updater/rewiring.h"

#include <algorithm>
#include <mutex>

#include "wire/native/packet.h"

namespace penstock::dataplane {
namespace {

/// How long a relink waits for the events that are on their way to the old source.
constexpr Duration kLongestCut = std::chrono::seconds{2};
constexpr std::size_t kMaxFinishing = 2 * plant::kMaxSources;

void end_at_source(Inflow& inflow) {
  ChannelRecord& source = *std::exchange(inflow.source, nullptr);
  if (inflow.ticket) source.selection().remove(*inflow.ticket);
  if (inflow.target) source.detach(*inflow.target);
}

}  // namespace

Result<GraphView> GraphView::make(const std::vector<Node>& nodes) {
  GraphView graph;
  std::map<const plant::Channel*, Node> by_spec;
  std::vector<const plant::Channel*> specs;
  for (const Node& node : nodes) {
    by_spec[specs.emplace_back(node.spec)] = node;
  }
  for (const plant::Channel* spec : plant::sources_first(specs)) {
    const Node& node = by_spec.at(spec);
    for (std::size_t i = 0; spec->derived && i < spec->derived->from.size(); ++i) {
      const std::string& name = spec->derived->from[i];
      const auto source = graph.records.find(name);
      if (source == graph.records.end()) {
        return fail("channel '{}' cannot derive from '{}', which is not running or comes from it",
                    spec->name, name);
      }
      if (source->second->schema()->format->id() != node.record->stage()->input()->format->id()) {
        return fail("channel '{}' cannot take the schema of '{}'", spec->name, name);
      }
    }
    graph.records[spec->name] = node.record;
    if (spec->derived) graph.derived.push_back(node);
  }
  return graph;
}

std::set<ChannelRecord*> spread_formats(const GraphView& graph) {
  std::set<ChannelRecord*> changed;
  for (const auto& [record, spec, is_revised] : graph.derived) {
    for (const std::string& name : spec->derived->from) {
      for (const ndr::FormatPtr& format : graph.records.at(name)->formats()) {
        if (!record->stage()->admit(format)) continue;
        changed.insert(record);
        if (!spec->derived->has_output) std::ignore = record->admit(format);
      }
    }
  }
  return changed;
}

bool Rewiring::Switch::is_relink() const {
  return replaces_inflows() && !std::ranges::is_permutation(
                                   coming, leaving, {}, &Inflow::source_name, &Inflow::source_name);
}

Result<> Rewiring::prepare(GraphView graph) {
  graph_ = std::move(graph);
  touched_ = spread_formats(graph_);
  std::set<std::string_view> wanted;  // by a channel that is awake
  for (const GraphView::Node& node : std::vector(graph_.derived.rbegin(), graph_.derived.rend())) {
    const plant::Derivation& derivation = *node.spec->derived;
    const bool feeds_others = wanted.contains(node.spec->name);
    const bool is_wanted = feeds_others || node.spec->is_restless() ||
                           node.record->streams().audience().subscriptions != 0;
    const bool is_rehearsed = !is_wanted && node.is_revised && !derivation.filter.empty();
    has_rehearsed_ = has_rehearsed_ || is_rehearsed;
    if (is_wanted) wanted.insert(derivation.from.begin(), derivation.from.end());
    TRY(prepare(node, is_wanted || is_rehearsed, feeds_others));
  }
  return {};
}

Result<> Rewiring::prepare(const GraphView::Node& node, bool is_awake, bool feeds_others) {
  const plant::Derivation& derivation = *node.spec->derived;
  StageRecord& stage = *node.record->stage();
  const StageRecord::Setup& now = stage.setup();
  const unsigned home = node.record->workers().front();
  Switch& change = switches_.emplace_back(Switch{.channel = node.record});
  StageRecord::Setup& next = change.next;
  // The configuration may have fewer workers than when one was chosen.
  next.worker =
      derivation.worker.value_or(home) < workers_ ? derivation.worker.value_or(home) : home;
  next.is_merge = derivation.from.size() > 1;
  next.is_paused = derivation.is_paused;

  if (derivation.code) {
    next.edition = now.edition;
    if (!now.edition || (node.is_revised && now.edition->code() != *derivation.code)) {
      TRY_ASSIGN(next.edition,
                 Edition::make(*derivation.code, stage.input(),
                               derivation.has_output ? node.record->schema() : nullptr,
                               now.edition.get()));
      TRY(stage.prepare(*next.edition));
    }
    next.is_at_consumers = derivation.at == plant::Placement::kConsumer && !feeds_others &&
                           !node.spec->journal &&
                           node.record->streams().audience().without_code == 0;
  }
  TRY(plan_inflows(*node.spec, is_awake, change));
  if (next == now) {
    switches_.pop_back();
  } else if (next.is_at_consumers) {
    stage.offer_to_consumers(*next.edition);
    touched_.insert(node.record);
  }
  return {};
}

Result<> Rewiring::plan_inflows(const plant::Channel& spec, bool is_awake, Switch& change) {
  const plant::Derivation& derivation = *spec.derived;
  const StageRecord& stage = *change.channel->stage();
  const auto& before = stage.setup().inflows;
  for (std::size_t i = 0; is_awake && i < derivation.from.size(); ++i) {
    const std::string& name = derivation.from[i];
    const auto same = std::ranges::find_if(before, [&](const auto& each) {
      return each->source_name == name && each->filter == derivation.filter &&
             each->capacity == derivation.max_queue_size;
    });
    change.next.inflows.push_back(
        same != before.end()
            ? *same
            : std::make_shared<Inflow>(Inflow{graph_.records.at(name), name, derivation.filter,
                                              derivation.max_queue_size}));
    if (same == before.end()) change.coming.push_back(change.next.inflows.back().get());
  }
  for (const auto& inflow : before) {
    if (std::ranges::count(change.next.inflows, inflow) != 0) continue;
    if (!graph_.records.contains(inflow->source_name)) {
      return fail("channel '{}' must leave '{}' before that is removed", spec.name,
                  inflow->source_name);
    }
    change.leaving.push_back(inflow.get());
  }
  if (change.replaces_inflows() && stage.finishing() + change.leaving.size() > kMaxFinishing) {
    return fail("channel '{}' has {} queues left from earlier links; let it empty them first",
                spec.name, stage.finishing());
  }
  for (Inflow* inflow : change.coming) TRY(link(spec, change, *inflow));
  return {};
}

std::uint64_t Rewiring::first_epoch_of(const Inflow& inflow, const Switch& change) const {
  if (change.is_relink()) return next_epoch_;
  // The source may still hold events from before the cut that brought the channel to it.
  const auto replaced = std::ranges::find(change.leaving, inflow.source_name, &Inflow::source_name);
  return replaced != change.leaving.end() ? (*replaced)->conduit->first_epoch() : 0;
}

Result<> Rewiring::link(const plant::Channel& spec, Switch& change, Inflow& inflow) {
  StageRecord& stage = *change.channel->stage();
  // What it had not worked off when it went idle comes first, and the idle time is then missing.
  const bool wakes_with_backlog = stage.setup().inflows.empty() && stage.queued_events() != 0;
  inflow.conduit = std::make_unique<Conduit>(Conduit::Settings{
      .capacity = inflow.capacity,
      .first_epoch = first_epoch_of(inflow, change),
      .lane = spec.derived->has_output ? wire::native::lane_of(spec.name, spec.schema) : FormatId{},
      .turns = stage.turns(),
      .begins_with_gap = wakes_with_backlog});
  touched_.insert(inflow.source);
  inflow.target = inflow.source->attach(*inflow.conduit);
  const auto tickets = inflow.source->selection().add(
      std::array{matcher::Selection::Request{.filter = inflow.filter, .target = *inflow.target}});
  if (!tickets) return fail("channel '{}': {}", spec.name, tickets.error().error.message);
  inflow.ticket = tickets->front();
  return {};
}

void Rewiring::abandon() {
  for (const Switch& change : switches_) {
    for (Inflow* inflow : change.coming) end_at_source(*inflow);
  }
  switches_.clear();
  has_rehearsed_ = false;
}

void Rewiring::commit() {
  for (const Switch& change : switches_) {
    if (!change.replaces_inflows() || change.is_relink()) continue;
    for (Inflow* inflow : change.leaving) end_at_source(*inflow);
  }
}

void Rewiring::finish(Publisher& publisher, std::mutex& reports) {
  if (switches_.empty()) return;
  recall_work_from_consumers(publisher, reports);
  bool has_relinks = false;
  for (const Switch& change : switches_) {
    if (!change.is_relink()) continue;
    for (Inflow* inflow : change.leaving) inflow->conduit->close_at(next_epoch_);
    has_relinks = true;
  }
  if (has_relinks) publisher.begin_epoch();

  const Instant deadline = Clock::now() + kLongestCut;
  std::map<Inflow*, std::uint64_t> missed;
  for (const Switch& change : switches_) {
    for (Inflow* inflow : change.leaving) {
      missed[inflow] = change.is_relink() ? drain(*inflow->source, publisher, deadline) : 0;
    }
  }
  std::set<ChannelRecord*> stopped;
  for (const auto& [inflow, count] : missed) {
    if (inflow->source == nullptr) continue;
    stopped.insert(inflow->source);
    end_at_source(*inflow);
  }
  for (const Switch& change : switches_) {
    if (change.next.worker == change.channel->stage()->setup().worker) continue;
    change.channel->stage()->suspend();
    stopped.insert(change.channel);
  }
  if (!stopped.empty()) publisher.replan(stopped);
  for (const auto& [inflow, count] : missed) inflow->conduit->finish(count);

  std::set<ChannelRecord*> switched;
  for (Switch& change : switches_) {
    const std::scoped_lock lock{reports};
    change.channel->stage()->switch_to(std::move(change.next));
    switched.insert(change.channel);
  }
  publisher.replan(switched);
}

/// Before a cut, since what is left to consumers reaches no other channel.
void Rewiring::recall_work_from_consumers(Publisher& publisher, std::mutex& reports) {
  std::set<ChannelRecord*> recalled;
  for (const Switch& change : switches_) {
    StageRecord& stage = *change.channel->stage();
    if (!stage.setup().is_at_consumers || change.next.is_at_consumers) continue;
    StageRecord::Setup at_home = stage.setup();
    at_home.is_at_consumers = false;
    const std::scoped_lock lock{reports};
    stage.switch_to(std::move(at_home));
    recalled.insert(change.channel);
  }
  if (!recalled.empty()) publisher.replan(recalled);
}

/// Waits until the channel has passed on all that came into the appliance before the new epoch.
/// Gives how many events it gave up on, because they are behind a pause or too slow.
std::uint64_t Rewiring::drain(const ChannelRecord& channel, Publisher& publisher,
                              Instant deadline) {
  const StageRecord* stage = channel.stage();
  if (const auto known = stragglers_.find(&channel); known != stragglers_.end())
    return known->second;
  if (stage == nullptr) return 0;
  std::uint64_t missed = 0;
  for (const auto& inflow : stage->setup().inflows) {
    if (inflow->source == nullptr) continue;
    missed = std::max(missed, drain(*inflow->source, publisher, deadline));
  }
  const auto await = [&](const Pipe& pipe, bool may_move) {
    const std::uint64_t end = pipe.written();
    while (may_move && pipe.released() < end && Clock::now() < deadline) publisher.nudge();
    if (pipe.released() < end) missed += pipe.queued_events();
  };
  for (const Pipe* pipe : stage->queues()) await(*pipe, !stage->setup().is_paused);
  await(stage->results(), true);
  return stragglers_[&channel] = missed;
}

std::set<ChannelRecord*> Rewiring::unlink(ChannelRecord& channel) {
  std::set<ChannelRecord*> sources;
  if (channel.stage() == nullptr) return sources;
  for (const auto& inflow : channel.stage()->setup().inflows) {
    sources.insert(inflow->source);
    end_at_source(*inflow);
  }
  return sources;
}

}  // namespace penstock::dataplane
