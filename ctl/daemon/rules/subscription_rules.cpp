#include "ctl/daemon/rules/subscription_rules.h"

#include <algorithm>
#include <array>

#include "ctl/daemon/rules/delivery_rules.h"
#include "ctl/daemon/rules/loops.h"
#include "ctl/daemon/rules/past_rules.h"
#include "matcher/explain.h"
#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

using plant::Channel;
using plant::Framing;
using plant::Subscription;

/// Each option in the words of the command line.
std::array<std::string, 12> spell(const plant::StreamOptions& options, const Site& site) {
  const auto& [rate, priority, max_queue, on_full, conflate] = options.flow;
  return {
      fmt::format("--framing {}", to_string(options.framing)),
      fmt::format("--via {}", site.port_named(options.via)),
      options.follow.empty() ? "no --follow" : fmt::format("--follow {}", options.follow),
      options.include_status ? "--include status" : "no --include",
      fmt::format("--on-gap {}", to_string(options.on_gap)),
      rate == 0 ? "no --rate" : fmt::format("--rate {}", rate),
      fmt::format("--priority {}", priority),
      fmt::format("--max-queue {}", max_queue),
      fmt::format("--on-full {}", to_string(on_full)),
      conflate == Duration::zero() ? "no --conflate" : "--conflate " + format_duration(conflate),
      options.runs_code ? "a subscriber that runs code" : "a subscriber that runs no code",
      fmt::format("a client of its own kind ({}, {}, {}, '{}')", options.is_paced,
                  options.is_causal, options.is_tracked, options.member)};
}

/// For use between single quotes.
std::string shell_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '\'' ? R"('\'')" : std::string{letter};
  return escaped;
}

/// Empty unless the subscription is for a stream that follows, where a filter that no add can
/// match has no way in by itself.
std::string advice_to_join(const Subscription& joining, const Inventory& inventory) {
  const Inventory::Streams& streams = inventory.streams_of(joining.channel);
  const auto stream = streams.find(joining.to);
  if (stream == streams.end()) return {};
  const Subscription& member = inventory.subscriptions().at(*stream->second.begin());
  if (member.options.follow.empty() || member.filter.empty()) return {};

  Subscription trial = joining;
  trial.options.follow = member.options.follow;
  if (check_filter(trial, inventory)) return {};
  trial.options.follow.clear();
  if (!check_filter(trial, inventory)) return {};
  return fmt::format(
      "\nTo add these events to the stream, join the two filters with ||:\n"
      "  penctl sub set {} --filter '({}) || ({})'",
      member.name, shell_escaped(member.filter), shell_escaped(joining.filter));
}

Result<> check_agreement(const Subscription& joining, const Subscription& member,
                         const Site& site) {
  if (joining.share != member.share) {
    return fail(
        "{} is a group that --to auto gave to '{}', which must not get other events; use --to auto "
        "too, or another destination",
        to_string(member.to), member.name);
  }
  if (joining.options == member.options) return {};
  const auto asked = spell(joining.options, site);
  const auto held = spell(member.options, site);
  const auto [ours, theirs] = std::ranges::mismatch(asked, held);
  return fail(
      "the stream from '{}' to {} has {} (set by '{}'), but this subscription has {}; "
      "give it the same options, or another destination",
      member.channel, to_string(member.to), *theirs, member.name, *ours);
}

Result<> check_stream_framing(Framing framing, const Channel& channel) {
  if (framing == Framing::kNative || framing == channel.framing) return {};
  if (channel.framing == Framing::kNative) {
    return fail(
        "channel '{}' is native, so its streams must be: its events come in many layouts and "
        "sizes, which {} cannot carry",
        channel.name, to_string(framing));
  }
  if (framing == Framing::kMoldUdp64) return {};
  return fail(
      "an iextp stream names its feed's protocol, so it needs an iextp channel, and '{}' is {}; "
      "use --framing moldudp64 or native",
      channel.name, to_string(channel.framing));
}

}  // namespace

Result<> check_stream(const Subscription& subscription, const Inventory& inventory,
                      const Site& site) {
  TRY(check_port(subscription.options.via, site));
  TRY_ASSIGN(const Channel* channel, inventory.channel(subscription.channel));
  TRY(check_stream_framing(subscription.options.framing, *channel));
  TRY(check_flow(subscription, *channel));
  TRY(check_joining(subscription, inventory));
  const Inventory::Streams& streams = inventory.streams_of(channel->name);
  if (const auto stream = streams.find(subscription.to); stream != streams.end()) {
    const Subscription& member = inventory.subscriptions().at(*stream->second.begin());
    return check_agreement(subscription, member, site);
  }
  if (streams.size() >= plant::kMaxStreamsOfChannel) {
    return fail("channel '{}' is at the limit of {} destinations", channel->name,
                plant::kMaxStreamsOfChannel);
  }
  TRY(check_host_or_group(subscription.to, site));
  return check_no_loop(*channel, subscription.to, inventory, site);
}

Result<> check_name_is_free(const Subscription& subscription, const Inventory& inventory) {
  if (!inventory.subscriptions().contains(subscription.name)) return {};
  return fail("subscription '{}' already exists", subscription.name);
}

Result<> check_room_for(std::size_t subscriptions, const Inventory& inventory) {
  if (inventory.subscriptions().size() + subscriptions <= plant::kMaxSubscriptions) return {};
  return fail("the appliance has {} subscriptions, and the limit is {}",
              inventory.subscriptions().size(), plant::kMaxSubscriptions);
}

Result<> check_new_subscription(const Subscription& subscription, const Inventory& inventory,
                                const Site& site) {
  TRY(check_name_is_free(subscription, inventory));
  TRY(check_room_for(1, inventory));
  Result<> checked = check_filter(subscription, inventory);
  if (checked) checked = check_stream(subscription, inventory, site);
  if (!checked) checked.error().message += advice_to_join(subscription, inventory);
  return checked;
}

std::vector<std::string> warnings_about(const Subscription& subscription,
                                        const Inventory& inventory) {
  std::vector<std::string> warnings;
  const auto filter =
      inventory.schema_of(subscription.channel).and_then([&](const schemas::Schema* schema) {
        return matcher::parse(*schema, subscription.filter);
      });
  if (filter && !matcher::can_ever_match(*filter)) {
    warnings.push_back(
        fmt::format("the filter can never match; see penctl explain {}", subscription.name));
  }
  if (filter && subscription.options.flow.may_conflate() && filter->schema->keys.empty()) {
    warnings.push_back(
        fmt::format("schema '{}' has no @key, so conflation keeps just one event of all",
                    filter->schema->name));
  }
  for (const auto& [name, channel] : inventory.channels()) {
    if (name == subscription.channel || !inventory.streams_of(name).contains(subscription.to)) {
      continue;
    }
    warnings.push_back(fmt::format(
        "channel '{}' also sends to {}, so a handler there will see two sessions interleaved", name,
        to_string(subscription.to)));
  }
  return warnings;
}

Result<> check_filter(const Subscription& subscription, const Inventory& inventory) {
  TRY_ASSIGN(const schemas::Schema* schema, inventory.schema_of(subscription.channel));
  TRY(matcher::compile(*schema, subscription.filter,
                       {.follow = subscription.options.follow,
                        .include_status = subscription.options.include_status}));
  return check_conflation(subscription, *schema);
}

}  // namespace penstock::ctl
