#include "ctl/daemon/state/loading.h"

#include <algorithm>

namespace penstock::ctl {

Result<Inventory> load_inventory(Registry& registry, const Site& site) {
  TRY_ASSIGN(plant::Plant stored, registry.load());
  TRY_ASSIGN(std::vector<plant::IdlFile> texts, registry.load_schemas());
  TRY_ASSIGN(plant::Roster roster, registry.load_roster());
  Inventory inventory;
  inventory.set_roster(std::move(roster));
  for (plant::IdlFile& idl : texts) {
    const Result<KnownSchemas> schemas = read_schemas(std::move(idl.text), idl.schemas);
    if (!schemas) return fail("the registry has a damaged schema: {}", schemas.error().message);
    inventory.put_schemas(*schemas);
  }
  for (plant::Channel& channel : stored.channels) site.normalise(channel);
  inventory.apply({.add_channels = std::move(stored.channels)});
  for (const auto& [name, channel] : inventory.channels()) {
    const auto is_there = [&](const std::string& source) {
      return inventory.channels().contains(source);
    };
    if (!channel.derived ||
        (!channel.derived->from.empty() && std::ranges::all_of(channel.derived->from, is_there)))
      continue;
    return fail("the registry is damaged: it lacks a source of channel '{}'", name);
  }
  for (plant::Subscription& subscription : stored.subscriptions) {
    site.normalise(subscription.options.via);
    if (inventory.channels().contains(subscription.channel)) continue;
    return fail("the registry is damaged: it lacks the channel of subscription '{}'",
                subscription.name);
  }
  inventory.apply({.put_subscriptions = std::move(stored.subscriptions)});
  return inventory;
}

}  // namespace penstock::ctl
