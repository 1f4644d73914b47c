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

Result<> check_first_port(Registry& registry, const config::Config& former,
                          const config::Config& config, const std::filesystem::path& former_file) {
  const std::string& was = former.ports.front().name;
  const std::string& is = config.ports.front().name;
  const bool is_renamed = std::ranges::count(config.ports, was, &config::Port::name) == 0 &&
                          std::ranges::count(former.ports, is, &config::Port::name) == 0;
  if (was == is || is_renamed) return {};
  const auto refusal = [&](std::string_view kind, const std::string& name) {
    return fail(
        "{} '{}' uses the first port, which was '{}' and would now be '{}'; put '{}' first, or "
        "delete {} to move all that use it",
        kind, name, was, is, was, former_file.string());
  };
  TRY_ASSIGN(const plant::Plant stored, registry.load());
  for (const plant::Channel& each : stored.channels) {
    if (each.via.empty() || each.via_b == "" || (each.twin && each.twin_via.empty()))
      return refusal("channel", each.name);
  }
  for (const plant::Subscription& each : stored.subscriptions) {
    if (each.options.via.empty()) return refusal("subscription", each.name);
  }
  return {};
}

}  // namespace penstock::ctl
