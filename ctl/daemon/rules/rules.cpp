#include "ctl/daemon/rules/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/diagnostic.h"
#include "ctl/daemon/rules/delivery_rules.h"
#include "ctl/daemon/rules/derivations.h"
#include "ctl/daemon/rules/leases.h"
#include "ctl/daemon/rules/loops.h"
#include "ctl/daemon/rules/past_rules.h"
#include "matcher/explain.h"
#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

using plant::Channel;
using plant::Framing;
using plant::Subscription;

Result<> check_port(const std::string& via, const Site& site) {
  if (via.empty() || std::ranges::find(site.ports, via) != site.ports.end()) return {};
  const std::vector<std::string_view> known{site.ports.begin(), site.ports.end()};
  return fail("there is no port '{}' (the configuration has {}){}", via, fmt::join(known, ", "),
              did_you_mean(via, known));
}

Result<> check_line_is_free(Endpoint line, const Channel& owner, const Inventory& inventory,
                            const Site& site) {
  for (const auto& [name, other] : inventory.channels()) {
    for (const Endpoint taken : inventory.lines_of(other)) {
      // On each port, 0.0.0.0 stands for a different address.
      if (other.via != owner.via && (line.address.is_any() || taken.address.is_any())) continue;
      if (hears(line, taken, site) || hears(taken, line, site)) {
        return fail("cannot listen at {}: channel '{}' already listens at {}", to_string(line),
                    name, to_string(taken));
      }
    }
  }
  return {};
}

Result<> check_native_channel(const Channel& channel) {
  if (channel.listen.size() > 1) {
    return fail("a native channel takes --listen once, or not at all for a free port; '{}' has {}",
                channel.name, channel.listen.size());
  }
  if (channel.listen.empty() || !channel.listen.front().address.is_multicast()) return {};
  return fail("a native channel answers its publishers, so it cannot listen at the group {}",
              to_string(channel.listen.front()));
}

Result<> check_feed_channel(const Channel& channel, const KnownSchema& schema) {
  if (!schema.format().is_flat()) {
    return fail(
        "a {} channel needs a flat schema, and '{}' has a string or a sequence; use --framing "
        "native",
        to_string(channel.framing), schema.name());
  }
  if (!channel.listen.empty() && channel.listen.size() <= plant::kMaxLines) return {};
  return fail("a {} channel needs --listen once, or twice for the A and B lines; '{}' has {}",
              to_string(channel.framing), channel.name, channel.listen.size());
}

Result<> check_derived_channel(const Channel& channel) {
  const Channel plain{.name = channel.name,
                      .schema = channel.schema,
                      .framing = channel.framing,
                      .via = channel.via,
                      .recovery_port = channel.recovery_port,
                      .derived = channel.derived,
                      .journal = channel.journal};
  if (channel == plain) return {};
  return fail("a derived channel has no lines, publishers, twin or shards of its own to set");
}

Result<> check_lines(const Channel& channel, const Inventory& inventory, const Site& site) {
  const std::vector<Endpoint>& lines = channel.listen;
  if (channel.via_b && lines.size() != 2) {
    return fail("a second --via is for the B line, and there is none");
  }
  if (channel.via_b) TRY(check_port(*channel.via_b, site));
  if (lines.size() == 2 && !channel.via_b &&
      (hears(lines[0], lines[1], site) || hears(lines[1], lines[0], site))) {
    return fail("the lines {} and {} are the same address", to_string(lines[0]),
                to_string(lines[1]));
  }
  for (const Endpoint line : lines) {
    if (!line.address.is_any()) TRY(check_host_or_group(line, site));
    TRY(check_line_is_free(line, channel, inventory, site));
  }
  return channel.twin_listen ? check_line_is_free(*channel.twin_listen, channel, inventory, site)
                             : Result<>{};
}

/// Each option in the words of the command line.
std::array<std::string, 12> spell(const plant::StreamOptions& options, const Site& site) {
  const auto& [rate, priority, queue, on_full, conflate] = options.flow;
  return {
      fmt::format("--framing {}", to_string(options.framing)),
      fmt::format("--via {}", site.port_named(options.via)),
      options.follow.empty() ? "no --follow" : fmt::format("--follow {}", options.follow),
      options.include_status ? "--include status" : "no --include",
      fmt::format("--on-gap {}", to_string(options.on_gap)),
      rate == 0 ? "no --rate" : fmt::format("--rate {}", rate),
      fmt::format("--priority {}", priority),
      fmt::format("--queue {}", queue),
      fmt::format("--on-full {}", to_string(on_full)),
      conflate == Duration::zero() ? "no --conflate" : "--conflate " + format_duration(conflate),
      options.runs_code ? "a subscriber that runs code" : "a subscriber that runs no code",
      fmt::format("a client of its own kind ({}, {}, '{}')", options.is_paced, options.is_causal,
                  options.member)};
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

Result<> check_duration(std::string_view flag, Duration duration, DurationRange range) {
  if (duration >= range.least && duration <= range.most) return {};
  return fail("{} must be from {} to {}, not {}", flag, format_duration(range.least),
              format_duration(range.most), format_duration(duration));
}

Result<> check_host_or_group(Endpoint endpoint, const Site& site) {
  const Ipv4 address = endpoint.address;
  if (address.value == ~std::uint32_t{0} || site.broadcast_addresses.contains(address)) {
    return fail("{} is a broadcast address; name a host or a multicast group", to_string(endpoint));
  }
  const std::uint32_t first_byte = address.value >> 24;
  if (first_byte == 0 || first_byte >= 240) {
    return fail("{} names neither a host nor a multicast group", to_string(endpoint));
  }
  return {};
}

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

Result<> check_name(std::string_view kind, std::string_view name) {
  if (name.empty() || name.size() > kMaxName) {
    return fail("a {} name has 1 to {} characters, not {}", kind, kMaxName, name.size());
  }
  const auto is_word = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  const auto is_allowed = [&](char byte) { return is_word(byte) || byte == '-' || byte == '.'; };
  if (is_word(name.front()) && std::ranges::all_of(name, is_allowed)) return {};
  return fail(
      "'{}' is not a valid {} name; use ASCII letters, digits and '_', and after the first "
      "character also '-' and '.'",
      name, kind);
}

Result<> check_admission(const Channel& channel) {
  const auto& [sources, publishers, passes] = channel.admission;
  if (sources.size() > plant::kMaxSubnets)
    return fail("--allow-from takes at most {} networks", plant::kMaxSubnets);
  if (!sources.empty() && channel.derived) return fail("a derived channel has no senders to allow");
  if (publishers == plant::Publishers::kRegistered && !channel.takes_publishers()) {
    return fail("channel '{}' has no publishers to register", channel.name);
  }
  if (channel.is_direct && (!sources.empty() || publishers == plant::Publishers::kRegistered)) {
    return fail(
        "the publishers of a direct channel bypass the appliance, so it cannot choose among them");
  }
  return {};
}

// A new channel cannot close a loop: it has no streams yet.
Result<> check_new_channel(const Channel& channel, const Inventory& inventory, const Site& site) {
  TRY(check_name("channel", channel.name));
  if (inventory.channels().contains(channel.name)) {
    return fail("channel '{}' already exists", channel.name);
  }
  if (inventory.channels().size() >= plant::kMaxChannels) {
    return fail("the appliance is at the limit of {} channels", plant::kMaxChannels);
  }
  TRY_ASSIGN(const KnownSchemaPtr schema, inventory.schema(channel.schema));
  TRY(check_port(channel.via, site));
  if (channel.workers < 1 || channel.workers > site.workers) {
    return fail("--workers must be from 1 to {}, the number that the configuration has, not {}",
                site.workers, channel.workers);
  }
  TRY(check_duration("--gap-timeout", channel.gap_timeout, kGapTimeouts));
  TRY(check_duration("--stale-after", channel.stale_after, kStaleAfters));
  TRY(check_admission(channel));
  TRY(check_journaling(channel));
  if (channel.derived) return check_derived_channel(channel);
  if ((channel.on_demand || channel.is_direct) && !channel.takes_publishers()) {
    return fail("--on-demand and --direct are for publishers, and a {} channel has none",
                to_string(channel.framing));
  }
  TRY(channel.framing == Framing::kNative ? check_native_channel(channel)
                                          : check_feed_channel(channel, *schema));
  TRY(check_port(channel.twin_via, site));
  TRY(check_peers(channel, site));
  return check_lines(channel, inventory, site);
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

Result<plant::Change> plan_channel_removal(const std::string& channel, bool force,
                                           const Inventory& inventory) {
  plant::Change change{.remove_channels = descendants_of(channel, inventory)};
  if (!force && !change.remove_channels.empty()) {
    return fail("channel '{}' derives from '{}'; remove or relink it first, or add --force",
                change.remove_channels.front(), channel);
  }
  if (!force && inventory.channels().at(channel).journal) {
    return fail("channel '{}' has a journal, which would be deleted with its queues; add --force",
                channel);
  }
  change.remove_channels.push_back(channel);
  std::vector<std::string>& dependants = change.remove_subscriptions;
  for (const std::string& name : change.remove_channels) {
    for (const auto& [to, members] : inventory.streams_of(name)) {
      dependants.insert(dependants.end(), members.begin(), members.end());
    }
  }
  const auto stored = std::ranges::find_if_not(dependants, is_lease);
  if (force || stored == dependants.end()) return change;
  return fail("channel '{}' has subscriptions, such as '{}'; remove them first, or add --force",
              channel, *stored);
}

}  // namespace penstock::ctl
