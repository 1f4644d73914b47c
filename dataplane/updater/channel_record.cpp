#include "dataplane/updater/channel_record.h"

#include "dataplane/channel/feed_channel.h"
#include "dataplane/channel/native_channel.h"
#include "dataplane/stream/native_stream.h"
#include "schemas/catalog.h"

namespace penstock::dataplane {

using plant::Framing;

Result<std::unique_ptr<ChannelRecord>> ChannelRecord::open(const plant::Channel& spec,
                                                           std::vector<unsigned> workers,
                                                           Site& site) {
  std::unique_ptr<ChannelRecord> record{new ChannelRecord{spec, std::move(workers), site}};
  TRY(record->start());
  return record;
}

Result<> ChannelRecord::start() {
  TRY_ASSIGN(schema_, schemas::open_schema(spec_.schema, spec_.idl));
  TRY_ASSIGN(port_, site_.find_port(spec_.via));
  nic::Port& port = site_.network->port(port_);
  host_ = port.capabilities().address;
  const std::vector<Endpoint> any_free_port(1);
  for (const Endpoint address : spec_.listen.empty() ? any_free_port : spec_.listen) {
    TRY_ASSIGN(lines_.emplace_back(), port.listen(address, workers_.front()));
  }

  const config::Dataplane& settings = site_.config.dataplane;
  selection_ = std::make_unique<matcher::Selection>(
      *schema_, matcher::Selection::Settings{.shards = workers_.size(),
                                             .targets = plant::kMaxStreamsOfChannel,
                                             .filters = 2 * plant::kMaxSubscriptions,
                                             .keys = settings.max_keys,
                                             .orders = settings.max_followed_orders});
  std::vector<Shard::Bench> benches;
  benches.reserve(workers_.size());
  for (const unsigned worker : workers_)
    benches.push_back({site_.workers[worker]->outbox(), site_.network->pools(worker)});
  const Channel::Workplace workplace{.settings = settings,
                                     .selection = *selection_,
                                     .benches = benches,
                                     .queue = port.queue(workers_.front()),
                                     .max_payload = port.capabilities().max_payload};
  if (spec_.framing == Framing::kNative) {
    auto channel = std::make_unique<NativeChannel>(spec_, workplace);
    tray_ = &channel->tray();
    channel_ = std::move(channel);
  } else {
    channel_ = std::make_unique<FeedChannel>(spec_, *schema_, workplace);
  }
  return {};
}

Result<std::unique_ptr<Stream>> ChannelRecord::open_stream(const plant::Subscription& first,
                                                           matcher::TargetId target) {
  const std::size_t position = selection_->shard_of(target);
  const unsigned worker = workers_[position];
  Shard& shard = channel_->fanout().shard(position);
  TRY_ASSIGN(const std::size_t index, site_.find_port(first.options.via));
  nic::Port& port = site_.network->port(index);
  TRY_ASSIGN(auto route, port.route(first.to));
  Stream::Outlet outlet{.queue = port.queue(worker),
                        .pools = site_.network->pools(worker),
                        .capabilities = port.capabilities(),
                        .route = std::move(route),
                        .chain_above = site_.config.dataplane.chain_above};
  if (first.options.framing != Framing::kNative) {
    return channel_->open_feed_stream(std::move(outlet), first.options, shard);
  }
  if (!recovery_.contains({position, index})) {
    TRY_ASSIGN(auto listener, port.listen({}, worker));
    recovery_[{position, index}] = std::move(listener);
  }
  static_assert(plant::kMaxStreamsOfChannel - 1 <= UINT16_MAX);
  const NativeStream::Settings settings{
      .source = spec_.framing,
      .recovery = {port.capabilities().address, recovery_.at({position, index})->address().port},
      .id = static_cast<std::uint16_t>(target)};
  return std::make_unique<NativeStream>(std::move(outlet), settings, shard.history());
}

Result<> ChannelRecord::admit(FormatTray::Application application) {
  if (senders_.size() + 1 >= plant::kMaxFormatsOfChannel) {
    return fail("the channel has its limit of {} layouts", plant::kMaxFormatsOfChannel);
  }
  TRY_ASSIGN(ndr::FormatPtr format, ndr::Format::parse(application.description));
  if (format->id() != application.format) return fail("the format's id is not its description's");
  TRY_ASSIGN(schemas::BindingPtr sender, schemas::bind(*schema_, std::move(format), senders_));
  selection_->admit(senders_.emplace_back(std::move(sender)));
  return {};
}

void ChannelRecord::make_plan(StreamTable::Outcome streams) {
  for (const StreamTable::Record& gone : streams.closed) selection_->close(gone.target);
  for (const StreamTable::Record* fresh : streams.opened)
    selection_->open(fresh->target, !fresh->options.follow.empty());
  matcher::Selection::Patches patches = selection_->commit();

  auto plan = std::make_unique<ChannelPlan>();
  plan->reader_patch = std::move(patches.reader);
  for (Patch& patch : patches.shards) plan->shards.push_back({std::move(patch)});
  route_streams(std::move(streams), *plan);
  plan->targets = streams_.targets();
  plan->is_verbatim = spec_.framing != Framing::kNative && reframed_streams_ == 0;
  plan->senders.push_back({schema_->format->id(), schema_->declared.get()});
  for (const auto& sender : senders_) plan->senders.push_back({sender->format->id(), sender.get()});
  std::ranges::sort(plan->senders, {}, &ChannelPlan::Sender::format);
  earlier_plan_ = std::exchange(plan_, std::move(plan));
}

void ChannelRecord::route_streams(StreamTable::Outcome streams, ChannelPlan& plan) {
  const auto route = [&](const StreamTable::Record& record,
                         Stream* stream) -> ChannelPlan::Difference& {
    ChannelPlan::Difference& shard = plan.shards[selection_->shard_of(record.target)];
    shard.patch.write(channel_->fanout().outlet(record.target), {stream, record.tally.hash});
    return shard;
  };
  for (const StreamTable::Record* record : streams.kept) route(*record, record->stream.get());
  for (const StreamTable::Record* record : streams.opened) {
    route(*record, record->stream.get()).opened.push_back(record->target);
    reframed_streams_ += record->options.framing != spec_.framing ? 1 : 0;
  }
  for (StreamTable::Record& record : streams.closed) {
    ChannelPlan::Difference& shard = route(record, nullptr);
    shard.closed.push_back(record.stream.get());
    shard.patch.retire(std::move(record.stream));
    reframed_streams_ -= record.options.framing != spec_.framing ? 1 : 0;
  }
}

void ChannelRecord::retire_plan() {
  earlier_plan_.reset();
  plan_->reader_patch = {};
  plan_->shards.clear();
}

void ChannelRecord::assign_to(std::span<WorkerPlan> plans) const {
  using Inlet = WorkerPlan::Inlet;
  WorkerPlan& own = plans[workers_.front()];
  own.channels.push_back({channel_.get(), plan_.get()});
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    own.inlets.push_back({Inlet::address_of(port_, lines_[line]->address()), channel_.get(), line});
  }
  for (const auto& [place, listener] : recovery_) {
    const auto [shard, port] = place;
    plans[workers_[shard]].inlets.push_back(
        {.address = Inlet::address_of(port, listener->address()),
         .shard = &channel_->fanout().shard(shard)});
  }
  assign_taps_to(plans);
}

void ChannelRecord::assign_taps_to(std::span<WorkerPlan> plans) const {
  for (std::size_t shard = 1; shard < workers_.size(); ++shard) {
    plans[workers_[shard]].taps.push_back(&channel_->fanout().tap(shard));
  }
}

plant::ChannelReport ChannelRecord::report() const {
  plant::ChannelReport report{.name = spec_.name, .worker = workers_.front(), .host = host_};
  channel_->report(report);
  for (Reading& reading : selection_->readings()) report.counters.push_back(std::move(reading));
  if (spec_.framing == Framing::kNative) {
    const Endpoint line = lines_.front()->address();
    report.address = {line.address.is_any() ? host_ : line.address, line.port};
    report.counters.push_back({"formats", senders_.size() + 1});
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
