#include "dataplane/channel_record.h"

#include "dataplane/session_name.h"
#include "schemas/catalog.h"

namespace penstock::dataplane {
namespace {

Result<std::shared_ptr<Stream>> open_stream(Endpoint to, const plant::StreamOptions& options,
                                            unsigned worker, Site& site) {
  TRY_ASSIGN(const std::size_t index, site.find_port(options.via));
  nic::Port& port = site.network->port(index);
  TRY_ASSIGN(auto route, port.route(to));
  return std::make_shared<Stream>(Stream::Outlet{.queue = port.queue(worker),
                                                 .pools = site.network->pools(worker),
                                                 .capabilities = port.capabilities(),
                                                 .route = std::move(route)},
                                  site.config.dataplane.chain_above, options.on_gap);
}

}  // namespace

Result<ChannelRecord> ChannelRecord::open(const plant::Channel& spec, unsigned worker, Site& site) {
  ChannelRecord record;
  record.spec_ = spec;
  record.worker_ = worker;
  TRY_ASSIGN(const schemas::BuiltIn* built_in, schemas::find_built_in(spec.schema));
  record.schema_ = &built_in->schema;
  TRY_ASSIGN(record.port_, site.find_port(spec.via));
  for (const Endpoint address : spec.listen) {
    TRY_ASSIGN(record.listeners_.emplace_back(),
               site.network->port(record.port_).listen(address, worker));
  }
  record.channel_ = std::make_shared<Channel>(spec, *record.schema_, site.config.dataplane,
                                              site.workers[worker]->outbox());
  return record;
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
  for (const auto& [to, record] : streams_) {
    plan->outlets[record.target] = {record.stream.get(), record.subscriptions_hash};
    targets[record.target] = {!record.options.follow.empty(), record.generation};
  }
  std::vector<matcher::Index::Item> items;
  items.reserve(subscriptions_.size());
  for (const auto& [name, subscribed] : subscriptions_) {
    items.push_back({{subscribed, &subscribed->rule}, streams_.at(subscribed->spec.to).target});
  }
  plan->selection =
      std::make_unique<matcher::Selection>(*schema_, std::move(items), std::move(targets));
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
      TRY_ASSIGN(record.stream, open_stream(to, record.options, worker_, site));
      while (is_taken[free]) ++free;
      record.target = free++;
      record.generation = ++generations_;
      plan.opened.push_back(record.target);
    }
    if (record.target >= plan.outlets.size()) plan.outlets.resize(record.target + 1);
  }
  return {};
}

void ChannelRecord::assign_to(WorkerPlan& plan) const {
  plan.channels.push_back({channel_.get(), plan_.get()});
  for (std::size_t line = 0; line < spec_.listen.size(); ++line) {
    plan.inlets.push_back(
        {WorkerPlan::Inlet::address_of(port_, spec_.listen[line]), channel_.get(), line});
  }
}

void ChannelRecord::report(plant::Report& report) const {
  report.channels.push_back({.name = spec_.name, .worker = worker_});
  channel_->report(report.channels.back());
  for (const auto& [to, record] : streams_) {
    report.streams.push_back(
        {.channel = spec_.name, .to = to, .subscriptions = record.subscription_count});
    record.stream->report(report.streams.back());
  }
}

}  // namespace penstock::dataplane
