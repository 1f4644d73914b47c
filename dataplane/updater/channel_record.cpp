#include "dataplane/updater/channel_record.h"

#include "dataplane/channel/feed_channel.h"
#include "dataplane/channel/native_channel.h"
#include "dataplane/cluster/replica_channel.h"
#include "dataplane/stream/native_stream.h"
#include "dataplane/stream/session_name.h"
#include "dataplane/updater/archive_record.h"
#include "dataplane/updater/trunk_record.h"
#include "plant/coding/codec.h"
#include "schemas/catalog.h"

namespace penstock::dataplane {

using plant::Framing;

namespace {

Failure lacks_history(std::string_view what) {
  return fail("{} needs a history, and the configuration has history = 0", what);
}

}  // namespace

Result<std::unique_ptr<ChannelRecord>> ChannelRecord::open(const plant::Channel& spec,
                                                           std::vector<unsigned> workers,
                                                           Site& site, Input input) {
  std::unique_ptr<ChannelRecord> record{new ChannelRecord{spec, std::move(workers), site}};
  // Publishers send again, and a feed with a journal knows where it had got to.
  const bool goes_on = spec.takes_publishers() ? !spec.route : spec.journal && !spec.is_replica();
  record->misses_downtime_ = spec.derived ? input.misses_downtime : !goes_on;
  TRY(record->start(std::move(input.schema)));
  if (spec.route) TRY(record->join_cluster());
  return record;
}

ChannelRecord::ChannelRecord(plant::Channel spec, std::vector<unsigned> workers, Site& site)
    : spec_{std::move(spec)},
      workers_{std::move(workers)},
      site_{site},
      inlets_{site, workers_},
      streams_{workers_.size()} {}

ChannelRecord::~ChannelRecord() = default;

void ChannelRecord::revise(const plant::Channel& spec) {
  spec_ = spec;
  if (archive_ && spec.journal) archive_->archive().revise(*spec.journal);
}

/// It takes the layouts of the journal's events again, and leaves as much room for new ones.
Result<> ChannelRecord::open_archive() {
  const config::Dataplane& settings = site_.config.dataplane;
  if (settings.history == 0) return lacks_history("--journal");
  if (settings.journals.empty()) return fail("the configuration has no folder for journals");
  const journal::Path folder = journal::Path{settings.journals} / spec_.name;
  TRY_ASSIGN(auto archive,
             Archive::open(spec_, *schema_,
                           {.folder = folder,
                            .shards = workers_.size(),
                            .buffer = settings.journal_buffer,
                            .paging = settings.cores.empty() ? Paging::kDense : Paging::kResident,
                            .limits = {settings.max_keys, settings.max_followed_orders},
                            .misses_downtime = spec_.derived && misses_downtime_,
                            .has_threads = site_.journals_have_threads}));
  archive_ = std::make_unique<ArchiveRecord>(std::move(archive));
  for (ndr::FormatPtr& format : journal::Formats::latest(folder, plant::kMaxFormatsOfChannel / 2)) {
    std::ignore = admit(std::move(format));  // a replay has gaps for one that is refused
  }
  return {};
}

Result<> ChannelRecord::start(schemas::SchemaPtr input) {
  TRY_ASSIGN(schema_, schemas::open_schema(spec_.schema, spec_.idl));
  TRY_ASSIGN(port_, site_.find_port(spec_.via));
  nic::Port& port = site_.network->port(port_);
  host_ = port.capabilities().address;

  const config::Dataplane& settings = site_.config.dataplane;
  selection_ = std::make_unique<matcher::Selection>(
      *schema_, matcher::Selection::Settings{.shards = workers_.size(),
                                             .targets = ChannelPlan::conduit_target(
                                                 ChannelPlan::kMaxConduits, workers_.size()),
                                             .filters = 2 * plant::kMaxSubscriptions,
                                             .keys = settings.max_keys,
                                             .orders = settings.max_followed_orders});
  if (spec_.journal) TRY(open_archive());

  std::vector<Shard::Bench> benches;
  benches.reserve(workers_.size());
  for (const unsigned worker : workers_) {
    benches.push_back({site_.workers[worker]->outbox(), site_.network->pools(worker),
                       site_.workers[worker]->repairs(), &site_.stamps});
    if (!archive_) continue;
    benches.back().receipts = &archive_->archive().receipts(benches.size() - 1);
    benches.back().errands = &archive_->archive().errands(benches.size() - 1);
  }
  // In a cluster, publishers' packets are also carried by links, which are on the first port.
  const std::size_t max_payload =
      std::min(port.capabilities().max_payload,
               spec_.route ? site_.network->port(0).capabilities().max_payload : SIZE_MAX);
  const Channel::Workplace workplace{
      .settings = settings,
      .selection = *selection_,
      .benches = benches,
      .queue = port.queue(workers_.front()),
      .max_payload = max_payload,
      .socket_buffer = port.capabilities().socket_buffer,
      .recorder = archive_ ? &archive_->archive().recorder() : nullptr};
  if (spec_.derived) return start_derived(workplace, std::move(input));
  if (spec_.is_replica() && !spec_.route.value().takes_publishers) {
    channel_ = std::make_unique<ReplicaChannel>(spec_, workplace);
    return {};
  }
  return spec_.framing == Framing::kNative ? start_native(workplace) : start_feed(workplace);
}

Result<> ChannelRecord::start_derived(const Channel::Workplace& workplace,
                                      schemas::SchemaPtr input) {
  // Two appliances may merge, or fill their queues, differently. So they never share a session.
  const std::uint64_t origin =
      hash_of({spec_.incarnation, Endpoint{host_, spec_.recovery_port}.key()});
  auto channel = std::make_unique<DerivedChannel>(spec_, workplace, origin);
  stage_ = std::make_unique<StageRecord>(*channel, std::move(input), workers_.front());
  channel_ = std::move(channel);
  return {};
}

Result<> ChannelRecord::start_native(const Channel::Workplace& workplace) {
  if (workplace.settings.history == 0) return lacks_history("a native channel");
  TRY_ASSIGN(const Endpoint line,
             inlets_.open_line(0, port_, spec_.listen.empty() ? Endpoint{} : spec_.listen.front()));
  address_ = {line.address.is_any() ? host_ : line.address, line.port};
  auto channel = std::make_unique<NativeChannel>(spec_, workplace);
  trays_.push_back(&channel->tray());
  channel_ = std::move(channel);
  return {};
}

Result<> ChannelRecord::start_feed(const Channel::Workplace& workplace) {
  TRY_ASSIGN(const std::size_t port_b, site_.find_port(spec_.via_b.value_or(spec_.via)));
  for (std::size_t line = 0; line < spec_.listen.size(); ++line) {
    TRY(inlets_.open_line(line, line == 0 ? port_ : port_b, spec_.listen[line]));
  }
  FeedChannel::Peers peers;
  if (spec_.recover_from) {
    TRY_ASSIGN(Postbox postbox,
               inlets_.open_to(*spec_.recover_from, FeedChannel::kFromExchange, port_, {}));
    peers.exchange.emplace(std::move(postbox));
  }
  if (spec_.twin && spec_.twin_listen) {
    if (workplace.settings.history == 0) return lacks_history("--twin");
    TRY_ASSIGN(const std::size_t port, site_.find_port(spec_.twin_via));
    TRY_ASSIGN(Postbox postbox,
               inlets_.open_to(*spec_.twin, FeedChannel::kFromTwin, port, *spec_.twin_listen));
    peers.twin.emplace(std::move(postbox));
  }
  auto channel = std::make_unique<FeedChannel>(spec_, *schema_, workplace, std::move(peers));
  appointment_ = &channel->appointment();
  channel_ = std::move(channel);
  return {};
}

Result<> ChannelRecord::join_cluster() {
  if (!spec_.cluster) return fail("it has a route, and is in no cluster");
  auto* const native = dynamic_cast<NativeChannel*>(channel_.get());
  TRY_ASSIGN(trunk_, TrunkRecord::open(spec_, *schema_, site_, workers_.front(), channel_->fanout(),
                                       native));
  for (const schemas::BindingPtr& sender : senders_) trunk_->selection().admit(sender);
  trays_.push_back(&trunk_->trunk().tray());
  if (native != nullptr) native->join(trunk_->trunk());
  return {};
}

Result<std::unique_ptr<Stream>> ChannelRecord::open_stream(const plant::Subscription& first,
                                                           matcher::TargetId target) {
  const plant::StreamOptions& options = first.options;
  const std::size_t position = selection_->shard_of(target);
  const unsigned worker = workers_[position];
  Shard& shard = channel_->fanout().shard(position);
  if (shard.history() == nullptr) {
    if (options.framing == Framing::kNative) return lacks_history("a native stream");
    if (options.flow != plant::Flow{}) return lacks_history("a stream with a queue");
  }
  TRY_ASSIGN(const std::size_t index, site_.find_port(options.via));
  nic::Port& port = site_.network->port(index);
  TRY_ASSIGN(auto route, port.route(first.to));
  Stream::Outlet outlet{.pacer = site_.workers[worker]->pacer(),
                        .port = index,
                        .pools = site_.network->pools(worker),
                        .capabilities = port.capabilities(),
                        .route = std::move(route),
                        .to = first.to,
                        .chain_above = site_.config.dataplane.chain_above,
                        .history = shard.history(),
                        .latest_values = &shard.latest_values(),
                        .flow = options.flow,
                        .runs_code = options.can_be_left_code(),
                        .is_member = !options.member.empty(),
                        .is_causal = options.is_causal,
                        .receipts = shard.receipts()};
  if (options.flow.depends_on_timing() || options.is_always_open()) {
    outlet.salt = hash_of({Endpoint{outlet.capabilities.address, spec_.recovery_port}.key()});
  }
  // Such a stream may begin before its channel has anything to name it by.
  if (options.is_always_open()) outlet.salt = hash_of({outlet.salt, ++site_.stamps});
  if (shard.history() != nullptr && options.framing != Framing::kIexTp) {
    TRY_ASSIGN(outlet.recovery, inlets_.open_recovery(position, index, spec_.recovery_port));
  }
  if (options.framing != Framing::kNative) {
    return channel_->open_feed_stream(std::move(outlet), options, shard);
  }
  if (!options.is_tracked) return std::make_unique<NativeStream>(std::move(outlet), spec_.framing);
  if (!trunk_) return fail("only a channel of a cluster has tracked streams");
  outlet.itinerary = &trunk_->trunk().itinerary();
  // As for a feed, it copies each event, since notices lie between them.
  return std::make_unique<NativeStream>(std::move(outlet), Framing::kMoldUdp64);
}

Result<> ChannelRecord::admit(FormatTray::Application application) {
  TRY_ASSIGN(ndr::FormatPtr format, ndr::Format::parse(application.description));
  if (format->id() != application.format) return fail("the format's id is not its description's");
  // Subscribers would take it for code.
  if (!format->description().annex.empty())
    return fail("a publisher's format cannot have an annex");
  return admit(std::move(format));
}

Result<> ChannelRecord::admit(ndr::FormatPtr format) {
  const auto is_same = [&](const schemas::BindingPtr& each) {
    return each->format->id() == format->id();
  };
  if (is_same(schema_->declared) || std::ranges::any_of(senders_, is_same)) return {};
  if (senders_.size() + 1 >= plant::kMaxFormatsOfChannel) {
    return fail("the channel has its limit of {} layouts", plant::kMaxFormatsOfChannel);
  }
  TRY_ASSIGN(schemas::BindingPtr sender, schemas::bind(*schema_, std::move(format), senders_));
  if (archive_) archive_->archive().add_format(sender->format);
  selection_->admit(senders_.emplace_back(std::move(sender)));
  if (trunk_) trunk_->selection().admit(senders_.back());
  sender_count_.add();
  return {};
}

std::vector<ndr::FormatPtr> ChannelRecord::formats() const {
  std::vector<ndr::FormatPtr> all{schema_->format};
  for (const schemas::BindingPtr& sender : senders_) all.push_back(sender->format);
  return all;
}

matcher::TargetId ChannelRecord::attach(Conduit& conduit) {
  const std::size_t position = std::ranges::find(conduits_, nullptr) - conduits_.begin();
  conduits_.resize(std::max(conduits_.size(), position + 1));
  conduits_[position] = &conduit;
  return ChannelPlan::conduit_target(position, workers_.size());
}

void ChannelRecord::detach(matcher::TargetId target) {
  conduits_[(target - ChannelPlan::conduit_target(0, workers_.size())) / workers_.size()] = nullptr;
  while (!conduits_.empty() && conduits_.back() == nullptr) conduits_.pop_back();
}

void ChannelRecord::make_plan(StreamTable::Outcome streams) {
  for (const StreamTable::Record& gone : streams.closed) selection_->close(gone.target);
  for (const StreamTable::Record* fresh : streams.opened) {
    selection_->open(fresh->target, !fresh->options.follow.empty());
  }
  matcher::Selection::Patches patches = selection_->commit();

  auto plan = std::make_unique<ChannelPlan>();
  plan->reader_patch = std::move(patches.reader);
  for (Patch& patch : patches.shards) plan->shards.push_back({std::move(patch)});
  route_streams(std::move(streams), *plan);
  plan->targets = streams_.targets();
  agenda_.fill_in(*plan);
  plan->senders.push_back({schema_->format->id(), schema_->declared.get()});
  for (const auto& sender : senders_) plan->senders.push_back({sender->format->id(), sender.get()});
  std::ranges::sort(plan->senders, {}, &ChannelPlan::Sender::format);
  plan->conduits = conduits_;
  plan->causal = causal_;
  plan->admission = spec_.admission;
  if (membership_.take_news()) plan->view = plant::serialize(membership_.view());
  if (archive_) archive_->fill_in(*plan, *channel_, streams_, *selection_);
  if (stage_) {
    plan->consumer_formats.assign(stage_->consumer_formats().rbegin(),
                                  stage_->consumer_formats().rend());
    stage_->make_plan();
  }
  if (trunk_) trunk_->make_plan(spec_);
  earlier_plan_ = std::exchange(plan_, std::move(plan));
}

void ChannelRecord::route_streams(StreamTable::Outcome streams, ChannelPlan& plan) {
  const auto route = [&](const StreamTable::Record& record,
                         Stream* stream) -> ChannelPlan::Difference& {
    ChannelPlan::Difference& shard = plan.shards[selection_->shard_of(record.target)];
    shard.patch.write(channel_->fanout().outlet(record.target), {stream, record.tally.hash});
    return shard;
  };
  for (const StreamTable::Record* record : streams.kept) {
    route(*record, record->stream.get()).changed.push_back(record->target);
  }
  for (const StreamTable::Record* record : streams.opened) {
    route(*record, record->stream.get()).opened.push_back(record->target);
    if (record->options.is_causal) causal_.push_back(record->stream.get());
  }
  for (StreamTable::Record& record : streams.closed) {
    ChannelPlan::Difference& shard = route(record, nullptr);
    shard.closed.push_back(record.stream.get());
    if (record.options.is_causal) std::erase(causal_, record.stream.get());
    shard.patch.retire(std::move(record.stream));
  }
}

void ChannelRecord::retire_plan() {
  if (archive_) archive_->retire_plan(*channel_);
  earlier_plan_.reset();
  plan_->reader_patch = {};
  plan_->shards.clear();
  if (stage_) stage_->retire_plan();
  if (trunk_) trunk_->retire_plan();
}

void ChannelRecord::assign_to(std::span<WorkerPlan> plans) const {
  plans[workers_.front()].channels.push_back({channel_.get(), plan_.get()});
  stage_ ? stage_->assign_to(plans) : plans[workers_.front()].listening.push_back(channel_.get());
  inlets_.assign_to(plans, *channel_);
  assign_taps_to(plans);
  if (trunk_) trunk_->assign_to(plans[workers_.front()]);
  if (!archive_) return;
  plans[workers_.front()].recorders.push_back(channel_->fanout().recorder());
  for (std::size_t shard = 0; shard < workers_.size(); ++shard) {
    plans[workers_[shard]].journaled.push_back(&channel_->fanout().shard(shard));
  }
}

void ChannelRecord::assign_taps_to(std::span<WorkerPlan> plans) const {
  for (std::size_t shard = 1; shard < workers_.size(); ++shard) {
    plans[workers_[shard]].taps.push_back(&channel_->fanout().tap(shard));
    plans[workers_[shard]].is_fed_by_others = true;
  }
}

plant::ChannelReport ChannelRecord::report() const {
  plant::ChannelReport report{
      .name = spec_.name, .worker = workers_.front(), .host = host_, .address = address_};
  channel_->report(report);
  for (Reading& reading : selection_->readings()) report.counters.push_back(std::move(reading));
  if (stage_) stage_->report(report);
  if (archive_) archive_->archive().report(report);
  if (trunk_) trunk_->report(report);
  report.view = membership_.view().number;
  report.members = membership_.view().members;
  if (stage_ || spec_.framing == Framing::kNative) {
    report.counters.push_back({"formats", sender_count_.value() + 1});
  } else {
    std::ranges::move(agenda_.readings(), std::back_inserter(report.counters));
  }
  return report;
}

plant::StreamReport ChannelRecord::report(const StreamTable::Record& stream) const {
  plant::StreamReport report{
      .channel = spec_.name, .to = stream.to, .subscriptions = stream.tally.subscriptions};
  stream.stream->report(report);
  return report;
}

}  // namespace penstock::dataplane
