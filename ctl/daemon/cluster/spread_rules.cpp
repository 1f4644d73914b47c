#include "ctl/daemon/cluster/spread_rules.h"

#include <algorithm>

#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/cluster/routing/routing.h"
#include "schemas/catalog.h"

namespace penstock::ctl::cluster {
namespace {

using plant::Channel;
using plant::Spread;

/// So that any program reads it exactly from JSON.
constexpr std::uint64_t kChannelIds = std::uint64_t{1} << 52;

Result<> check_can_spread(const Channel& channel) {
  if (channel.twin)
    return fail("a channel of a cluster has no twin; give it a second --home instead");
  if (channel.on_demand || channel.is_direct) {
    return fail(
        "--on-demand and --direct know only one appliance's subscribers, so a cluster has neither");
  }
  if (channel.derived && channel.derived->at != plant::Placement::kAppliance) {
    return fail("in a cluster, code runs on an appliance; choose that with --home instead of --at");
  }
  return {};
}

/// A standby could not fill in what the home has looked up.
bool can_have_standbys(const Channel& channel, const schemas::Schema& schema) {
  return !channel.takes_publishers() || !schema.lookup;
}

Result<> check_spread(const Channel& channel, const schemas::Schema& schema, const Accord& accord) {
  const Spread& spread = channel.cluster.value();
  if (spread.tolerance > plant::kMaxTolerance) {
    return fail("--tolerance must be from 0 to {}, not {}", plant::kMaxTolerance, spread.tolerance);
  }
  if (spread.depth != 0 && (spread.depth <= spread.tolerance || spread.depth > plant::kMaxDepth)) {
    return fail("--depth must be above the tolerance of {}, and at most {}, not {}",
                spread.tolerance, plant::kMaxDepth, spread.depth);
  }
  if (spread.routing == plant::Routing::kRendezvous && schema.keys.empty()) {
    return fail("--routing rendezvous goes by a hash of the key, and schema '{}' has no @key",
                schema.name);
  }
  if (spread.homes.size() > plant::kMaxHomes)
    return fail("a channel has at most {} homes", plant::kMaxHomes);
  for (const std::string& name : spread.homes) {
    if (std::ranges::count(spread.homes, name) != 1) return fail("--home has '{:.80}' twice", name);
    const auto held = accord.channels.find(channel.name);
    const bool is_known =
        channel.route && (held == accord.channels.end() ||
                          std::ranges::count(held->second.cluster.value().homes, name) != 0);
    // One that comes back from a registry may name appliances that have yet to do so.
    if (!is_known) TRY(accord.topology.member(name));
  }
  if (spread.homes.size() > 1 && !can_have_standbys(channel, schema)) {
    return fail("schema '{}' has a lookup, which a standby could not go on with; give one --home",
                schema.name);
  }
  return {};
}

/// Code runs where its source is sequenced. Publishers get standbys, since no exchange can send
/// their events again.
std::vector<std::string> usual_homes(const Channel& channel, const schemas::Schema& schema,
                                     const Member& self, const Accord& accord,
                                     const std::vector<Channel>& coming) {
  if (channel.derived) {
    const std::string& source = channel.derived->from.front();
    const auto fresh = std::ranges::find(coming, source, &Channel::name);
    if (fresh != coming.end() && fresh->route) return {fresh->cluster.value().homes.front()};
    if (const Claim* claim = accord.claim_on(source)) return {claim->home};
  }
  std::vector<std::string> homes{self.name};
  const Spread& spread = channel.cluster.value();
  if (!channel.takes_publishers() || channel.journal || spread.mode != plant::Mode::kReliable ||
      !can_have_standbys(channel, schema)) {
    return homes;
  }
  for (const Member* other : nearest_to(self, accord)) {
    if (homes.size() <= std::min(spread.tolerance, plant::kMaxTolerance))
      homes.push_back(other->name);
  }
  return homes;
}

unsigned free_number(const Accord& accord, const std::vector<Channel>& coming) {
  std::set<unsigned> taken;
  for (const auto& [name, each] : accord.channels) taken.insert(each.cluster.value().number);
  for (const Channel& each : coming) {
    if (each.route && each.cluster) taken.insert(each.cluster->number);
  }
  unsigned number = 0;
  while (taken.contains(number)) ++number;
  return number;
}

Result<> settle_addition(Channel& channel, const schemas::Schema& schema, const Member& self,
                         const Accord& accord, const std::vector<Channel>& coming) {
  Spread& spread = channel.cluster ? *channel.cluster : channel.cluster.emplace();
  if (!channel.route) {
    spread.id = 1 + random_pass() % kChannelIds;
    spread.number = free_number(accord, coming);
    spread.added_at = self.name;
  } else if (std::ranges::any_of(accord.channels, [&](const auto& other) {
               return other.first != channel.name &&
                      other.second.cluster.value().number == spread.number;
             })) {
    spread.number = free_number(accord, coming);
  }
  if (spread.number >= plant::kMaxChannels)
    return fail("the cluster is at the limit of {} channels", plant::kMaxChannels);
  if (spread.homes.empty()) spread.homes = usual_homes(channel, schema, self, accord, coming);
  TRY(check_spread(channel, schema, accord));
  channel.route = route_for(channel, *accord.topology.find(self.name), accord);
  return {};
}

Result<> check_revision(const Channel& channel, const Channel& held) {
  const Spread& spread = channel.cluster.value();
  if (spread.routing != held.cluster.value().routing) {
    return fail("a channel has its --routing from when it is added");
  }
  if (spread.homes.empty()) return fail("a channel needs a --home");
  const bool keeps_one =
      std::ranges::find_first_of(spread.homes, held.cluster.value().homes) != spread.homes.end();
  if (channel.journal && !keeps_one) {
    return fail("channel '{}' has a journal, which does not move; keep one of its homes for now",
                channel.name);
  }
  return {};
}

}  // namespace

Result<> settle_spreads(plant::Change& change, const Inventory& inventory, const Member& self,
                        const Accord& accord) {
  const auto schema_of = [](const Channel& channel) {
    return schemas::open_schema(channel.schema, channel.idl);
  };
  for (Channel& channel : change.add_channels) {
    TRY(check_can_spread(channel));
    TRY_ASSIGN(const schemas::SchemaPtr schema, schema_of(channel));
    TRY(settle_addition(channel, *schema, self, accord, change.add_channels));
  }
  // Their routes follow when the change comes back from etcd, as on any other appliance.
  for (const Channel& channel : change.revise_channels) {
    const Channel& held = inventory.channels().at(channel.name);
    TRY(check_can_spread(channel));
    if (!channel.cluster) return fail("channel '{}' cannot leave the cluster", channel.name);
    if (channel.cluster == held.cluster) continue;
    TRY(check_revision(channel, held));
    TRY_ASSIGN(const schemas::SchemaPtr schema, schema_of(channel));
    TRY(check_spread(channel, *schema, accord));
  }
  return {};
}

}  // namespace penstock::ctl::cluster
