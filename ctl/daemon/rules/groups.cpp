#include "ctl/daemon/rules/groups.h"

#include <algorithm>

#include "matcher/language/digest.h"
#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

bool is_in_use(Endpoint group, const Inventory& inventory) {
  return std::ranges::any_of(inventory.channels(), [&](const auto& each) {
    return inventory.streams_of(each.first).contains(group) ||
           std::ranges::count(each.second.listen, group) != 0;
  });
}

bool is_alone(const plant::Subscription& subscription, const Inventory& inventory) {
  const Inventory::Streams& streams = inventory.streams_of(subscription.channel);
  const auto stream = streams.find(subscription.to);
  return stream != streams.end() && stream->second.size() == 1 &&
         stream->second.contains(subscription.name);
}

}  // namespace

Result<std::string> share_of(const plant::Subscription& subscription, const Inventory& inventory) {
  TRY_ASSIGN(const schemas::Schema* schema, inventory.schema_of(subscription.channel));
  TRY_ASSIGN(const matcher::Filter filter, matcher::parse(*schema, subscription.filter));
  const auto& [framing, via, follow, include_status, on_gap, flow, runs_code, is_paced, is_causal,
               member, is_tracked] = subscription.options;
  const auto& [rate, priority, queue, on_full, conflate] = flow;
  const std::string options =
      fmt::format("{} {} {} {} {} {} {} {} {} {}", to_string(framing), via, follow, include_status,
                  to_string(on_gap), rate, priority, queue, to_string(on_full), conflate.count());
  const auto [low, high] =
      matcher::digest_of(bytes_of(options), matcher::digest_of(filter, filter.root));
  return fmt::format("{:016x}{:016x}", high, low);
}

Result<Endpoint> group_for(const plant::Subscription& subscription, const Inventory& inventory,
                           const Site& site) {
  if (const auto shared = inventory.group_with(subscription.channel, subscription.share)) {
    return *shared;
  }
  const config::Groups& range = site.groups;
  const std::uint32_t latest = inventory.latest_group().value - range.first.value;
  const std::uint32_t first = latest < range.count ? latest + 1 : 1;
  for (std::uint32_t i = 0; i < range.count; ++i) {
    if (!is_in_use(range.at(first + i), inventory)) return range.at(first + i);
  }
  return fail(
      "all {} groups from {} on are in use; widen the range under [groups] in the configuration",
      range.count, to_string(range.first));
}

Result<> assign_group(plant::Subscription& subscription, const Inventory& inventory,
                      const Site& site) {
  const bool keeps_group = subscription.share != kWantsGroup && is_alone(subscription, inventory);
  TRY_ASSIGN(std::string share, share_of(subscription, inventory));
  if (std::exchange(subscription.share, share) == share || keeps_group) return {};
  TRY_ASSIGN(subscription.to, group_for(subscription, inventory, site));
  return {};
}

}  // namespace penstock::ctl
