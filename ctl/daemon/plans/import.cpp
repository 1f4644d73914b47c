#include "ctl/daemon/plans/import.h"

#include <absl/container/flat_hash_map.h>

#include <atomic>

#include "ctl/daemon/rules/groups.h"
#include "ctl/daemon/rules/past_rules.h"
#include "ctl/daemon/rules/subscription_rules.h"
#include "matcher/parallel.h"

namespace penstock::ctl {
namespace {

using plant::Subscription;

/// All that takes no knowledge of the other lines.
Result<> prepare_alone(Subscription& subscription, const Inventory& inventory, const Site& site) {
  TRY(check_name("subscription", subscription.name));
  TRY(check_name_is_free(subscription, inventory));
  site.normalise(subscription.options.via);
  TRY(check_filter(subscription, inventory));
  if (subscription.share.empty()) return {};
  TRY_ASSIGN(subscription.share, share_of(subscription, inventory));
  return {};
}

/// The position of the first that is refused, or else their number.
std::size_t prepare_each(std::vector<Subscription>& all, const Inventory& inventory,
                         const Site& site) {
  std::atomic<std::size_t> first_refused = all.size();
  matcher::in_parallel(all.size(), [&](std::size_t i) {
    std::size_t known = first_refused;
    if (i > known || prepare_alone(all[i], inventory, site)) return;
    while (i < known && !first_refused.compare_exchange_weak(known, i)) {
    }
  });
  return first_refused;
}

/// `outline` gains the subscription if it opens a stream.
Result<> join_stream(Subscription& subscription, Inventory& outline, const Site& site) {
  if (!subscription.share.empty()) {
    TRY_ASSIGN(subscription.to, group_for(subscription, outline, site));
  }
  TRY(check_stream(subscription, outline, site));
  if (!outline.streams_of(subscription.channel).contains(subscription.to))
    outline.apply({.put_subscriptions = {subscription}});
  return {};
}

}  // namespace

Result<> prepare_import(Import& import, const Inventory& inventory, const Site& site) {
  auto& [subscriptions, lines, rewinds] = import;
  auto rewind = rewinds.begin();
  TRY(check_room_for(subscriptions.size(), inventory));
  const std::size_t first_refused = prepare_each(subscriptions, inventory, site);
  Inventory outline = inventory.outline();
  absl::flat_hash_map<std::string_view, std::size_t> line_of_name;
  line_of_name.reserve(subscriptions.size());
  for (std::size_t i = 0; i < subscriptions.size(); ++i) {
    Subscription& each = subscriptions[i];
    const auto [earlier, is_new] = line_of_name.try_emplace(each.name, lines[i]);
    if (!is_new)
      return fail("line {}: the name '{}' is also on line {}", lines[i], each.name,
                  earlier->second);
    Result<> checked = i == first_refused ? prepare_alone(each, inventory, site)
                                          : join_stream(each, outline, site);
    if (checked && rewind != rewinds.end() && rewind->subscription == each.name) {
      checked = check_rewind(each, inventory);
      ++rewind;
    }
    if (!checked) return fail("line {}: {}", lines[i], checked.error().message);
  }
  return {};
}

void name_line(std::string& refusal, std::span<const plant::Subscription> all,
               std::span<const std::size_t> lines) {
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string prefix = plant::prefix_for(all[i].name);
    if (!refusal.starts_with(prefix)) continue;
    refusal.replace(0, prefix.size(), fmt::format("line {}: ", lines[i]));
    return;
  }
}

}  // namespace penstock::ctl
