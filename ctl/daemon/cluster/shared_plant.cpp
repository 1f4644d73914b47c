#include "ctl/daemon/cluster/shared_plant.h"

#include <algorithm>

#include "base/size.h"
#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/cluster/routing/routing.h"
#include "ctl/daemon/rules/delivery_rules.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

using plant::Channel;

/// Without what each appliance works out for itself.
Channel shared_form(Channel channel, const Accord& accord) {
  channel.idl.clear();
  channel.incarnation = 0;
  channel.route.reset();
  channel.admission.passes.resize(std::min<std::size_t>(channel.admission.passes.size(), 1));
  const auto known = accord.channels.find(channel.name);
  if (known != accord.channels.end()) channel.recovery_port = known->second.recovery_port;
  return channel;
}

void add_rolls(const Inventory& rolls, const Accord& accord, std::vector<Etcd::Write>& writes) {
  std::set<std::string> kept;
  for (const plant::IdlFile& file : rolls.idl_files()) {
    writes.push_back(
        {*kept.insert(keys::kSchemas + file.schemas.front()).first, plant::serialize(file)});
  }
  for (const Etcd::Record* each : accord.under(keys::kSchemas)) {
    if (!kept.contains(each->key)) writes.push_back({each->key});
  }
  const bool has_none =
      rolls.roster() == plant::Roster{} && accord.record(keys::kRoster).created == 0;
  if (!has_none) writes.push_back({keys::kRoster, plant::serialize(rolls.roster())});
}

Channel local_form(Channel channel, const Channel* held, const Member& self, const Inventory& rolls,
                   const Inventory& inventory) {
  const auto schema = rolls.schemas().find(channel.schema);
  if (schema != rolls.schemas().end() && !schema->second->is_built_in)
    channel.idl = *schema->second->idl;
  settle_passes(channel, rolls.roster());
  if (held != nullptr) {
    channel.incarnation = held->incarnation;
    channel.recovery_port = held->recovery_port;
  } else if (channel.cluster.value().added_at != self.name) {
    channel.recovery_port = 0;
    channel.recovery_port = recovery_port_for(channel, inventory).value_or(0);
  }
  return channel;
}

void plan_removals(const Accord& accord, const Inventory& inventory, plant::Change& change) {
  for (const Channel* held : inventory.sources_first()) {
    const auto wanted = accord.channels.find(held->name);
    const bool stays = wanted != accord.channels.end() &&
                       (!held->cluster || wanted->second.cluster.value().id == held->cluster->id);
    if (stays &&
        std::ranges::none_of(change.remove_channels, std::bind_front(&Channel::derives_from, held)))
      continue;
    change.remove_channels.push_back(held->name);
    for (const auto& [to, names] : inventory.streams_of(held->name)) {
      change.remove_subscriptions.insert(change.remove_subscriptions.end(), names.begin(),
                                         names.end());
    }
  }
}

}  // namespace

Result<std::vector<Etcd::Write>> writes_for(const plant::Change& change, const Inventory* rolls,
                                            const Accord& accord) {
  std::vector<Etcd::Write> writes;
  writes.reserve(change.remove_channels.size());
  for (const std::string& name : change.remove_channels) writes.push_back({keys::channel(name)});
  for (const std::vector<Channel>* list : {&change.add_channels, &change.revise_channels}) {
    for (const Channel& each : *list)
      writes.push_back({keys::spec(each.name), plant::serialize(shared_form(each, accord))});
  }
  if (rolls != nullptr) add_rolls(*rolls, accord, writes);
  std::erase_if(
      writes, [&](const Etcd::Write& each) { return each.value == accord.record(each.key).value; });
  for (const Etcd::Write& each : writes) {
    if (each.value.value_or("").size() <= Etcd::kMaxBytes) continue;
    return fail("etcd's key {} would be over its limit of {}", each.key,
                format_size(Etcd::kMaxBytes));
  }
  return writes;
}

Result<Inventory> rolls_of(const Accord& accord) {
  Inventory rolls;
  for (const Etcd::Record* each : accord.under(keys::kSchemas)) {
    const Result<KnownSchemas> schemas =
        plant::deserialize<plant::IdlFile>(each->value).and_then([](plant::IdlFile file) {
          return read_schemas(std::move(file.text), std::move(file.schemas));
        });
    if (!schemas)
      return fail("etcd's key {} cannot be read: {}", each->key, schemas.error().message);
    rolls.put_schemas(*schemas);
  }
  if (const Etcd::Record& record = accord.record(keys::kRoster); record.created != 0) {
    Result<plant::Roster> roster = plant::deserialize<plant::Roster>(record.value);
    if (!roster)
      return fail("etcd's key {} cannot be read: {}", record.key, roster.error().message);
    rolls.set_roster(std::move(*roster));
  }
  for (const auto& [name, channel] : accord.channels) {
    if (!rolls.schemas().contains(channel.schema))
      return fail("etcd lacks the schema of channel '{}'", name);
  }
  return rolls;
}

plant::Change plan_adoption(const Accord& accord, const Member& self, const Inventory& inventory,
                            const Inventory& rolls, const Awaited& awaited) {
  plant::Change change;
  plan_removals(accord, inventory, change);
  if (!change.remove_channels.empty()) return change;  // others may be about to take their names

  std::vector<const Channel*> all;
  all.reserve(accord.channels.size());
  for (const auto& [name, each] : accord.channels) all.push_back(&each);
  for (const Channel* shared : plant::sources_first(all)) {
    const auto found = inventory.channels().find(shared->name);
    const Channel* held = found != inventory.channels().end() ? &found->second : nullptr;
    Channel channel = local_form(*shared, held, self, rolls, inventory);
    channel.route = route_for(channel, self, accord, awaited(channel));
    const Channel own = channel.as_run_here();
    const bool loses_source = std::ranges::any_of(
        change.add_channels, [&](const Channel& each) { return own.derives_from(each.name); });
    if (held == nullptr || loses_source || !held->as_run_here().can_become(own)) {
      change.add_channels.push_back(std::move(channel));
    } else if (channel != *held) {
      change.revise_channels.push_back(std::move(channel));
    }
  }
  return change;
}

}  // namespace penstock::ctl::cluster
