#include "ctl/daemon/rules/channel_rules.h"

#include <algorithm>

#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/rules/delivery_rules.h"
#include "ctl/daemon/rules/derivations.h"
#include "ctl/daemon/rules/loops.h"
#include "ctl/daemon/rules/past_rules.h"

namespace penstock::ctl {
namespace {

using plant::Channel;
using plant::Framing;

Result<> check_line_is_free(Endpoint line, const Channel& owner, const Inventory& inventory,
                            const Site& site) {
  for (const auto& [name, other] : inventory.channels()) {
    for (const Endpoint taken : inventory.lines_of(other)) {
      if (other.route && !other.route->has_lines && !other.listen.empty()) continue;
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
                      .journal = channel.journal,
                      .cluster = channel.cluster};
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

}  // namespace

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
