#include "ctl/daemon/plans/demand.h"

#include <algorithm>

#include "matcher/language/stateless_filter.h"

namespace penstock::ctl {
namespace {

/// Past this, looking for the distinct filters would hold up other requests.
constexpr std::size_t kMaxSubscriptionsLookedAt = 4096;

plant::SchemaText text_of_schema(const std::string& name, const Inventory& inventory) {
  return {name, *inventory.schemas().at(name)->idl};
}

/// The derived channels that the data plane runs.
std::vector<const plant::Channel*> awake_channels(const Inventory& inventory) {
  std::vector<const plant::Channel*> channels = inventory.sources_first();
  std::ranges::reverse(channels);
  std::vector<const plant::Channel*> awake;
  for (const plant::Channel* each : channels) {
    const auto is_fed = [&](const plant::Channel* other) {
      return other->derives_from(each->name);
    };
    if (each->derived && (each->is_restless() || !inventory.streams_of(each->name).empty() ||
                          std::ranges::any_of(awake, is_fed))) {
      awake.push_back(each);
    }
  }
  return awake;
}

/// False if only the appliance can tell what they want.
bool add_subscriptions_filters(const plant::Channel& channel, const Inventory& inventory,
                               std::set<std::string>& filters) {
  std::size_t count = 0;
  for (const auto& [to, names] : inventory.streams_of(channel.name)) {
    for (const std::string& name : names) {
      const plant::Subscription& each = inventory.subscriptions().at(name);
      if (++count > kMaxSubscriptionsLookedAt || !each.options.follow.empty() ||
          each.options.include_status) {
        return false;
      }
      filters.insert(each.filter);
    }
  }
  return true;
}

}  // namespace

bool is_on_demand(const plant::Channel& channel, const Inventory& inventory) {
  return channel.on_demand || channel.is_direct ||
         std::ranges::any_of(inventory.channels(), [&](const auto& each) {
           return each.second.derives_from(channel.name) &&
                  each.second.derived->at == plant::Placement::kSource;
         });
}

std::set<std::string> with_all_sources(std::vector<std::string> names, const Inventory& inventory) {
  std::set<std::string> found;
  while (!names.empty()) {
    const auto channel = inventory.channels().find(names.back());
    names.pop_back();
    if (channel == inventory.channels().end() || !found.insert(channel->first).second) continue;
    if (const std::optional<plant::Derivation>& derivation = channel->second.derived) {
      names.insert(names.end(), derivation->from.begin(), derivation->from.end());
    }
  }
  return found;
}

plant::Demand demand_for_all(const plant::Channel& channel, const Inventory& inventory) {
  plant::Demand all{.is_direct = channel.is_direct};
  if (channel.is_direct) all.schema = text_of_schema(channel.schema, inventory);
  return all;
}

plant::Demand demand_on(const plant::Channel& channel, const Inventory& inventory) {
  plant::Demand all = demand_for_all(channel, inventory);
  if (!is_on_demand(channel, inventory) || channel.journal) return all;
  std::set<std::string> filters;
  if (!add_subscriptions_filters(channel, inventory, filters)) return all;

  plant::Demand some{.wants_all = false,
                     .is_direct = channel.is_direct,
                     .schema = text_of_schema(channel.schema, inventory)};
  for (const plant::Channel* each : awake_channels(inventory)) {
    const plant::Derivation& derivation = *each->derived;
    if (!each->derives_from(channel.name)) continue;
    // What waits behind a pause may yet be given other code.
    if (derivation.at != plant::Placement::kSource || !derivation.code || derivation.is_paused) {
      filters.insert(derivation.filter);
      continue;
    }
    some.lanes.push_back({each->name, derivation.filter, *derivation.code});
    if (derivation.has_output) some.lanes.back().output = text_of_schema(each->schema, inventory);
  }
  const schemas::Schema& schema = *inventory.schemas().at(channel.schema)->schema;
  const auto narrows = [&](const std::string& filter) {
    return !filter.empty() && matcher::StatelessFilter::make(schema, filter);
  };
  // An event that is held back may be the one that a later event's lookup needs.
  if (schema.lookup || filters.size() + some.lanes.size() > plant::kMaxDemandedFilters ||
      !std::ranges::all_of(filters, narrows)) {
    return all;
  }
  some.filters.assign(filters.begin(), filters.end());
  return some;
}

}  // namespace penstock::ctl
