#include "dataplane/channel_record.h"

#include "dataplane/channel/feed_channel.h"
#include "dataplane/channel/native_channel.h"
#include "dataplane/stream/native_stream.h"
#include "dataplane/stream/session_name.h"
#include "schemas/catalog.h"

namespace penstock::dataplane {

using plant::Framing;

Result<ChannelRecord> ChannelRecord::open(const plant::Channel& spec, unsigned worker, Site& site) {
  ChannelRecord record;
  record.spec_ = spec;
  record.worker_ = worker;
  TRY_ASSIGN(record.schema_, schemas::open_schema(spec.schema, spec.idl));
  TRY_ASSIGN(record.port_, site.find_port(spec.via));
  nic::Port& port = site.network->port(record.port_);
  record.host_ = port.capabilities().address;
  const std::vector<Endpoint> any_free_port(1);
  for (const Endpoint address : spec.listen.empty() ? any_free_port : spec.listen) {
    TRY_ASSIGN(record.lines_.emplace_back(), port.listen(address, worker));
  }

  const Channel::Workplace workplace{.settings = site.config.dataplane,
                                     .outbox = site.workers[worker]->outbox(),
                                     .pools = site.network->pools(worker),
                                     .queue = port.queue(worker),
                                     .max_payload = port.capabilities().max_payload};
  if (spec.framing == Framing::kNative) {
    const auto channel = std::make_shared<NativeChannel>(spec, *record.schema_, workplace);
    record.tray_ = &channel->tray();
    record.channel_ = channel;
  } else {
    record.channel_ = std::make_shared<FeedChannel>(spec, *record.schema_, workplace);
  }
  return record;
}

Result<schemas::BindingPtr> ChannelRecord::judge(FormatTray::Application application) const {
  if (senders_.size() + 1 >= plant::kMaxFormatsOfChannel) {
    return fail("the channel has its limit of {} layouts", plant::kMaxFormatsOfChannel);
  }
  TRY_ASSIGN(ndr::FormatPtr format, ndr::Format::parse(application.description));
  if (format->id() != application.format) return fail("the format's id is not its description's");
  return schemas::bind(*schema_, std::move(format), senders_);
}

Result<std::shared_ptr<const Subscribed>> ChannelRecord::compile(
    const plant::Subscription& subscription) const {
  const matcher::RuleOptions options{.follow = subscription.options.follow,
                                     .include_status = subscription.options.include_status};
  TRY_ASSIGN(matcher::Rule rule, matcher::compile(*schema_, subscription.filter, options));
  return std::make_shared<const Subscribed>(
      Subscribed{.spec = subscription, .rule = std::move(rule), .hash = hash_of(subscription)});
}

void ChannelRecord::add(std::shared_ptr<const Subscribed> subscribed) {
  const std::string_view name = subscribed->spec.name;
  subscriptions_.emplace(name, std::move(subscribed));
}

Result<> ChannelRecord::make_plan(Site& site) {
  auto plan = std::make_shared<ChannelPlan>();
  TRY_ASSIGN(Streams wanted, wanted_streams());
  TRY(open_streams(wanted, site, *plan));
  streams_ = std::move(wanted);

  std::vector<matcher::Target> targets(plan->outlets.size());
  plan->is_verbatim = spec_.framing != Framing::kNative;
  for (const auto& [to, record] : streams_) {
    plan->is_verbatim = plan->is_verbatim && record.options.framing == spec_.framing;
    plan->outlets[record.target] = {record.stream.get(), record.subscriptions_hash};
    targets[record.target] = {!record.options.follow.empty(), record.generation};
  }
  std::vector<matcher::Index::Item> items;
  items.reserve(subscriptions_.size());
  for (const auto& [name, subscribed] : subscriptions_) {
    items.push_back({{subscribed, &subscribed->rule}, streams_.at(subscribed->spec.to).target});
  }
  plan->selection = std::make_unique<matcher::Selection>(*schema_, std::move(items),
                                                         std::move(targets), senders_);
  plan->senders.push_back({schema_->format->id(), schema_->declared.get()});
  for (const auto& sender : senders_) plan->senders.push_back({sender->format->id(), sender.get()});
  std::ranges::sort(plan->senders, {}, &ChannelPlan::Sender::format);
  plan_ = std::move(plan);
  return {};
}

Result<ChannelRecord::Streams> ChannelRecord::wanted_streams() const {
  Streams wanted;
  for (const auto& [name, subscribed] : subscriptions_) {
    const plant::Subscription& spec = subscribed->spec;
    const auto [place, is_first] = wanted.try_emplace(spec.to);
    StreamRecord& record = place->second;
    if (is_first) record.options = spec.options;
    if (record.options != spec.options) {
      return fail("subscription '{}' disagrees with the options of the stream to {}", name,
                  to_string(spec.to));
    }
    ++record.subscription_count;
    record.subscriptions_hash = hash_of({record.subscriptions_hash, subscribed->hash});
  }
  if (wanted.size() > plant::kMaxStreamsOfChannel) {
    return fail("a channel has at most {} streams", plant::kMaxStreamsOfChannel);
  }
  return wanted;
}

/// A stream that is still wanted keeps its target, which followed orders refer to.
Result<> ChannelRecord::open_streams(Streams& wanted, Site& site, ChannelPlan& plan) {
  std::vector<bool> is_taken(plant::kMaxStreamsOfChannel);
  for (const auto& [to, running] : streams_) {
    const auto kept = wanted.find(to);
    if (kept == wanted.end() || kept->second.options != running.options) {
      plan.closed.push_back(running.stream.get());
      continue;
    }
    kept->second.stream = running.stream;
    kept->second.target = running.target;
    kept->second.generation = running.generation;
    is_taken[running.target] = true;
  }
  matcher::TargetId free = 0;
  for (auto& [to, record] : wanted) {
    if (!record.stream) {
      while (is_taken[free]) ++free;
      record.target = free++;
      record.generation = ++generations_;
      TRY_ASSIGN(record.stream, open_stream(to, record, site));
      plan.opened.push_back(record.target);
    }
    if (record.target >= plan.outlets.size()) plan.outlets.resize(record.target + 1);
  }
  return {};
}

Result<std::unique_ptr<Stream>> ChannelRecord::open_stream(Endpoint to, const StreamRecord& record,
                                                           Site& site) {
  TRY_ASSIGN(const std::size_t index, site.find_port(record.options.via));
  nic::Port& port = site.network->port(index);
  TRY_ASSIGN(auto route, port.route(to));
  Stream::Outlet outlet{.queue = port.queue(worker_),
                        .pools = site.network->pools(worker_),
                        .capabilities = port.capabilities(),
                        .route = std::move(route),
                        .chain_above = site.config.dataplane.chain_above};
  if (record.options.framing != Framing::kNative) {
    return channel_->open_feed_stream(std::move(outlet), record.options);
  }
  std::shared_ptr<nic::Listener>& recovery = recovery_[index];
  if (!recovery) {
    TRY_ASSIGN(recovery, port.listen({}, worker_));
  }
  static_assert(plant::kMaxStreamsOfChannel - 1 <= UINT16_MAX);
  const NativeStream::Settings settings{
      .source = spec_.framing,
      .recovery = {port.capabilities().address, recovery->address().port},
      .id = static_cast<std::uint16_t>(record.target)};
  return std::make_unique<NativeStream>(std::move(outlet), settings, channel_->history());
}

void ChannelRecord::assign_to(WorkerPlan& plan) const {
  using Inlet = WorkerPlan::Inlet;
  plan.channels.push_back({channel_.get(), plan_.get()});
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    plan.inlets.push_back(
        {Inlet::address_of(port_, lines_[line]->address()), channel_.get(), line});
  }
  for (const auto& [port, listener] : recovery_) {
    plan.inlets.push_back({Inlet::address_of(port, listener->address()), channel_.get()});
  }
}

void ChannelRecord::report(plant::Report& report) const {
  plant::ChannelReport& own = report.channels.emplace_back(
      plant::ChannelReport{.name = spec_.name, .worker = worker_, .host = host_});
  channel_->report(own);
  if (spec_.framing == Framing::kNative) {
    const Endpoint line = lines_.front()->address();
    own.address = {line.address.is_any() ? host_ : line.address, line.port};
    own.counters.push_back({"formats", senders_.size() + 1});
  }
  for (const auto& [to, record] : streams_) {
    report.streams.push_back(
        {.channel = spec_.name, .to = to, .subscriptions = record.subscription_count});
    record.stream->report(report.streams.back());
  }
}

}  // namespace penstock::dataplane
