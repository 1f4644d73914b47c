#include "client/subscriber.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <tuple>

#include "client/stream/causal_merge.h"
#include "client/stream/failover.h"
#include "client/stream/live_stream.h"
#include "client/stream/queue_member.h"
#include "matcher/language/parser.h"

namespace penstock::client {
namespace {

using wire::native::Receiver;

/// Several round trips on a local network, so that most of a group hear the repair before they ask.
constexpr Duration kLongestRequestDelay = std::chrono::milliseconds{1};

Failure forked_subscriber() { return fail("a subscriber cannot be used after fork; open another"); }

bool derives_from(const ndr::Format& format, const ndr::Format& base) {
  return std::ranges::count(format.root().bases, base.root().name) != 0;
}

Result<> check_fit(const Appliance& appliance, const ndr::Format& channel,
                   const ndr::Format& wanted) {
  const ndr::Party subscriber{wanted, "the subscriber"};
  if (!derives_from(wanted, channel)) {
    TRY(ndr::fit({channel, "the channel"}, subscriber));
  } else if (const Outcome<ndr::FormatPtr> derived = appliance.schema(wanted.root().name)) {
    // A derived type that the appliance does not know is checked against each sender's.
    TRY(ndr::fit({**derived, "the schema"}, subscriber));
  }
  return {};
}

bool catches_up(const Subscriber::Settings& settings) {
  return settings.has_snapshot || !settings.from.empty();
}

/// Whether the subscription needs nothing that only the appliance has, if its filter does not.
bool is_plain(const Subscriber::Settings& settings) {
  return settings.follow.empty() && !settings.include_status &&
         settings.conflate == Duration::zero() && !catches_up(settings) && settings.member.empty();
}

bool can_be_direct(const Appliance& appliance, const ChannelInfo& channel,
                   const Subscriber::Settings& settings) {
  if (!channel.is_direct || !is_plain(settings)) return false;
  const Outcome<schemas::SchemaPtr> schema = appliance.whole_schema(channel.schema);
  return schema && matcher::StatelessFilter::make(**schema, settings.filter);
}

/// Null if the appliance must run the channel's code for this subscriber, as it always can.
std::shared_ptr<Workbench> workbench_for(const Appliance& appliance, const ChannelInfo& channel,
                                         const Subscriber::Settings& settings) {
  if (channel.input_schema.empty() || !is_plain(settings)) return nullptr;
  const Outcome<schemas::SchemaPtr> own = appliance.whole_schema(channel.schema);
  const Outcome<schemas::SchemaPtr> input =
      channel.has_output ? appliance.whole_schema(channel.input_schema) : own;
  if (!own || !input) return nullptr;
  Result<matcher::StatelessFilter> filter = matcher::StatelessFilter::make(**own, settings.filter);
  if (!filter) return nullptr;
  // NOLINTNEXTLINE(modernize-make-shared): not every compiler makes an aggregate that way
  return std::shared_ptr<Workbench>{
      new Workbench{*input, *own, channel.has_output, std::move(*filter)}};
}

Outcome<std::unique_ptr<Source>> open_queue(const ApiClient& api,
                                            const Subscriber::Settings& settings, Target target) {
  const bool is_durable = !settings.durable.empty();
  if ((is_durable && !settings.queue.empty()) || settings.has_snapshot ||
      !settings.member.empty() || settings.conflate != Duration::zero()) {
    return fail(
        "a queue or a durable subscription cannot also be the other, be a member, conflate or have "
        "a snapshot");
  }
  return QueueMember::open(api,
                           {.name = is_durable ? settings.durable : settings.queue,
                            .channel = settings.channel,
                            .filter = settings.filter,
                            .is_durable = is_durable,
                            .follow = settings.follow,
                            .include_status = settings.include_status},
                           settings.from, std::move(target));
}

enum class Manner { kAlone, kCausal, kTracked };

Outcome<std::unique_ptr<Source>> open_stream(const Appliance& appliance, const ChannelInfo& channel,
                                             Subscriber::Settings settings, Target target,
                                             Manner manner) {
  if (settings.address.is_any()) {
    TRY_ASSIGN(const Route route, route_to(channel.host));
    settings.address = route.source;
  }

  if (manner == Manner::kAlone) target.workbench = workbench_for(appliance, channel, settings);
  const bool runs_code = target.workbench != nullptr;
  plant::Subscription subscription{
      .channel = settings.channel,
      .filter = settings.filter,
      .options = {.framing = plant::Framing::kNative,
                  .via = settings.via.empty() ? channel.via : settings.via,
                  .follow = settings.follow,
                  .include_status = settings.include_status,
                  .flow = {.conflate = settings.conflate},
                  .runs_code = runs_code,
                  .is_paced = catches_up(settings),
                  .is_causal = manner == Manner::kCausal,
                  .member = settings.member,
                  .is_tracked = manner == Manner::kTracked},
      .has_snapshot = settings.has_snapshot};
  const auto open = [&](bool is_direct) -> Outcome<std::unique_ptr<Source>> {
    TRY_ASSIGN(auto stream,
               LiveStream::open(std::array{Subscriber::Line{{settings.address}, {}}}, target, {}));
    if (is_direct) TRY(stream->open_direct_line(settings.channel));
    subscription.to = stream->endpoint();
    const Outcome<> taken = stream->take_lease(*appliance.api(), subscription, settings.from);
    if (!taken) return setback_of(taken);
    return stream;
  };
  if (manner == Manner::kAlone && can_be_direct(appliance, channel, settings)) {
    // Only the appliance knows the filter that it forces, and whether the channel has room.
    Outcome<std::unique_ptr<Source>> direct = open(true);
    if (direct || !direct.error().is_refusal) return direct;
  }
  return open(false);
}

/// Whether what its stream holds depends on the events before. If in doubt, it does.
bool has_memory(const Appliance& appliance, const ChannelInfo& channel,
                const Subscriber::Settings& settings) {
  if (!settings.follow.empty()) return true;
  if (settings.filter.empty()) return false;
  const Outcome<schemas::SchemaPtr> schema = appliance.whole_schema(channel.schema);
  if (!schema) return true;
  const Result<matcher::Filter> filter = matcher::parse(**schema, settings.filter);
  return !filter || !filter->recalls.empty();
}

/// An appliance that is down is tried until it is up, and one that refuses is left out.
Outcome<std::unique_ptr<Source>> open_at_each(const Appliance& appliance,
                                              const ChannelInfo& channel,
                                              const Subscriber::Settings& settings,
                                              const Target& target) {
  constexpr Duration kTimeToLocate = std::chrono::seconds{1};
  constexpr Duration kTimeToSubscribe = std::chrono::seconds{5};
  std::vector<std::unique_ptr<Source>> streams;
  Outcome<> trouble;
  for (const ApiClient& one : appliance.api()->each()) {
    const Outcome<ChannelInfo> there = locate_channel(one.within(kTimeToLocate), settings.channel);
    ChannelInfo own = there.value_or(channel);
    if (!there) own.via.clear();
    Outcome<std::unique_ptr<Source>> stream =
        open_stream(Appliance{one.within(there ? kTimeToSubscribe : kTimeToLocate)}, own, settings,
                    target, Manner::kTracked);
    if (!stream) trouble = setback_of(stream);
    if (stream) streams.push_back(std::move(*stream));
  }
  if (std::ranges::none_of(streams,
                           [](const auto& each) { return each->standing().has_value(); })) {
    if (trouble) trouble = streams.front()->standing();
    if (!trouble) return setback_of(trouble);
  }
  TRY_ASSIGN(std::unique_ptr<Source> failover,
             Failover::of(std::move(streams), has_memory(appliance, channel, settings)));
  return failover;
}

Outcome<std::unique_ptr<Source>> open_source(const Appliance& appliance,
                                             Subscriber::Settings settings, bool is_causal) {
  const Outcome<ChannelInfo> channel = appliance.channel(settings.channel);
  if (!channel) return setback_of(channel);
  Target target{settings.format, settings.output};
  if (target.format) {
    TRY(check_fit(appliance, *channel->format, *target.format));
    target.passes_over_other_types = derives_from(*target.format, *channel->format);
  }
  if (!settings.durable.empty() || !settings.queue.empty()) {
    if (is_causal) return fail("a queue or a durable subscription cannot be in causal order");
    const Outcome<ApiClient> keeper = keeper_of_queue(
        *appliance.api(), settings.durable.empty() ? settings.queue : settings.durable,
        settings.channel, channel->homes);
    if (!keeper) return setback_of(keeper);
    return open_queue(*keeper, settings, std::move(target));
  }
  const bool can_change_over = channel->has_one_list && !is_causal && !catches_up(settings) &&
                               settings.conflate == Duration::zero() && settings.member.empty();
  if (can_change_over && appliance.api()->each().size() > 1)
    return open_at_each(appliance, *channel, settings, target);
  return open_stream(appliance, *channel, std::move(settings), std::move(target),
                     is_causal ? Manner::kCausal : Manner::kAlone);
}

}  // namespace

Outcome<Subscriber> Subscriber::open(const Appliance& appliance, const Settings& settings) {
  TRY_ASSIGN(const ApiClient api, Result<ApiClient>{appliance.api()});
  const Instant deadline = Clock::now() + api.timeout();
  Outcome<std::unique_ptr<Source>> source = open_source(appliance, settings, false);
  // Only a channel's homes have its journal and its views, and one may be drained or cut off.
  for (std::size_t tries = 1; tries < api.each().size() && !source && Clock::now() < deadline;
       ++tries) {
    const ApiClient next = api.apart();
    for (std::size_t turns = 0; turns < tries; ++turns) next.turn_away();
    if (auto other = open_source(Appliance{next}, settings, false)) source = std::move(other);
  }
  if (!source) return setback_of(source);
  return Subscriber{std::move(*source)};
}

Outcome<Subscriber> Subscriber::open_causal(const Appliance& appliance, std::vector<Settings> all) {
  if (all.empty() || all.size() > CausalMerge::kMaxChannels) {
    return fail("causal order is for 1 to {} channels, not {}", CausalMerge::kMaxChannels,
                all.size());
  }
  std::vector<std::unique_ptr<Source>> streams;
  for (Settings& settings : all) {
    Outcome<std::unique_ptr<Source>> stream = open_source(appliance, std::move(settings), true);
    if (!stream) return setback_of(stream);
    streams.push_back(std::move(*stream));
  }
  TRY_ASSIGN(std::unique_ptr<Source> merge, CausalMerge::of(std::move(streams)));
  return Subscriber{std::move(merge)};
}

Outcome<Subscriber> Subscriber::join(Stream stream) {
  const bool is_derived = stream.format && !stream.format->root().bases.empty();
  if (stream.lines.empty() || stream.lines.size() > plant::kMaxLines) {
    return fail("a stream comes to one address, or to one from each of two twins");
  }
  Receiver::Settings settings{.starts_at_first_event = false};
  if (stream.lines.front().to.address.is_multicast()) {
    settings.request_delay = Duration{std::random_device{}()} % kLongestRequestDelay;
  }
  TRY_ASSIGN(auto joined,
             LiveStream::open(stream.lines, {std::move(stream.format), stream.output, is_derived},
                              settings));
  return Subscriber{std::move(joined)};
}

Subscriber::Subscriber(std::unique_ptr<Source> source) : source_{std::move(source)} {}
Subscriber::Subscriber(Subscriber&&) noexcept = default;

Subscriber& Subscriber::operator=(Subscriber&& other) noexcept {
  const Subscriber replaced{std::exchange(source_, std::move(other.source_))};
  return *this;
}

Subscriber::~Subscriber() {
  if (source_ && source_->is_inherited()) std::ignore = source_.release();
}

Outcome<std::optional<Delivery>> Subscriber::next(Duration wait) {
  if (source_->is_inherited()) return forked_subscriber();
  return source_->next(wait);
}

const Delivery* Subscriber::next_at_hand() {
  return source_->is_inherited() ? nullptr : source_->next_at_hand();
}

Outcome<> Subscriber::acknowledge(std::span<const std::uint64_t> receipts) {
  if (source_->is_inherited()) return forked_subscriber();
  return source_->acknowledge(receipts);
}

int Subscriber::descriptor() const { return source_->descriptor(); }
Endpoint Subscriber::endpoint() const { return source_->endpoint(); }

Outcome<> Subscriber::standing() const {
  if (source_->is_inherited()) return forked_subscriber();
  return source_->standing();
}

}  // namespace penstock::client
