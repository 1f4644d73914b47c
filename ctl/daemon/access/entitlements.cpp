#include "ctl/daemon/access/entitlements.h"

#include <algorithm>

#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/rules/groups.h"
#include "ctl/daemon/rules/subscription_rules.h"
#include "matcher/covering.h"
#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

using plant::Role;
using plant::Subscription;
using plant::User;

// A comment may end either filter.
constexpr std::string_view kOpening = "(";
constexpr std::string_view kJoint = "\n) && (";
constexpr std::string_view kClosing = "\n)";

Outcome<> force_filter(Subscription& subscription, const std::string& forced,
                       const Inventory& inventory) {
  TRY_ASSIGN(const schemas::Schema* schema, inventory.schema_of(subscription.channel));
  // A filter that is whole by itself cannot reach out of its parentheses.
  TRY_ASSIGN(const matcher::Filter own, matcher::parse(*schema, subscription.filter));
  if (!matcher::parse(*schema, forced))
    return forbid("your entitlement to channel '{}' does not fit its schema", subscription.channel);
  const plant::StreamOptions& options = subscription.options;
  if ((!options.follow.empty() || options.include_status || !own.recalls.empty()) &&
      !reads_only_keys(*schema, forced)) {
    return forbid(
        "--follow, --include and filters that look back would tell of events that you may not read "
        "on channel '{}'",
        subscription.channel);
  }
  const bool has_own =
      own.nodes[own.root].op != matcher::Operator::kAll || !own.nodes[own.root].operands.empty();
  subscription.own_filter = std::exchange(
      subscription.filter,
      has_own ? fmt::format("{}{}{}{}{}", kOpening, subscription.filter, kJoint, forced, kClosing)
              : forced);
  return {};
}

/// Null for the plant's own, and for an administrator's.
Outcome<const User*> restricted_owner(const Subscription& subscription,
                                      const Inventory& inventory) {
  if (subscription.owner.empty()) return nullptr;
  const User* user = inventory.roster().holder_of(subscription.owner);
  if (user == nullptr) return refuse(Refusal::Kind::kUnauthorized, "the token has been revoked");
  return user->has(Role::kAdminister) ? nullptr : user;
}

/// False if it must end.
bool renew_entitlement(Subscription& subscription, const Inventory& inventory) {
  const std::string before = subscription.filter;
  if (!entitle(subscription, inventory) || !check_destination(subscription, inventory))
    return false;
  // Others may listen to a shared group, and would go on hearing what it has lost or gained.
  return subscription.filter == before ||
         (subscription.share.empty() && check_filter(subscription, inventory));
}

/// What `force_filter` has added, if anything.
std::string forced_on(const Subscription& held) {
  if (!held.own_filter) return {};
  const std::string own = fmt::format("{}{}{}", kOpening, *held.own_filter, kJoint);
  if (!held.filter.starts_with(own)) return held.filter;
  return held.filter.substr(own.size(), held.filter.size() - own.size() - kClosing.size());
}

/// Whether its owner, who may read its channel, may still read all that they could. Its own filter
/// would not tell, since its stream may have had others.
bool has_kept_entitlement(const Subscription& held, const Inventory& inventory) {
  const User* user = restricted_owner(held, inventory).value_or(nullptr);
  if (user == nullptr || user->reads.at(held.channel).empty()) return true;
  const schemas::Schema& schema = *inventory.schema_of(held.channel).value();
  const Result<matcher::Rule> allowed = matcher::compile(schema, user->reads.at(held.channel));
  const Result<matcher::Rule> former = matcher::compile(schema, forced_on(held));
  return allowed && former && matcher::covers(*allowed, *former);
}

}  // namespace

bool reads_only_keys(const schemas::Schema& schema, const std::string& filter) {
  const Result<matcher::Filter> parsed = matcher::parse(schema, filter);
  return parsed && parsed->recalls.empty() &&
         std::ranges::all_of(parsed->nodes, [&](const matcher::Node& node) {
           return !node.reads() || parsed->field_of(node).is_key ||
                  schema.is_looked_up(node.path.field);
         });
}

Result<std::vector<std::string>> check_user(const User& user, const Inventory& inventory) {
  TRY(check_name("user", user.name));
  if (user.destinations.size() > plant::kMaxSubnets) {
    return fail("a user has at most {} destinations", plant::kMaxSubnets);
  }
  if (std::max({user.reads.size(), user.writes.size(), user.roles.size()}) > plant::kMaxChannels) {
    return fail("a user reads and writes at most {} channels", plant::kMaxChannels);
  }
  std::vector<std::string> warnings;
  std::vector<std::string> channels = user.writes;
  for (const auto& [channel, filter] : user.reads) {
    channels.push_back(channel);
    if (!inventory.channels().contains(channel)) continue;
    if (const Result<> fits = check_filter({.channel = channel, .filter = filter}, inventory);
        !fits) {
      return fail("the filter for channel '{}': {}", channel, fits.error().message);
    }
  }
  for (const std::string& channel : channels) {
    TRY(check_name("channel", channel));
    if (const auto found = inventory.channel(channel); !found)
      warnings.push_back(found.error().message);
  }
  if (user.has(Role::kAdminister)) return warnings;
  if (user.has(Role::kSubscribe) && (user.reads.empty() || user.destinations.empty())) {
    warnings.push_back(
        fmt::format("'{}' needs both --read and --to in order to subscribe", user.name));
  }
  if (user.has(Role::kPublish) && user.writes.empty()) {
    warnings.push_back(fmt::format("'{}' needs --write in order to publish", user.name));
  }
  return warnings;
}

Outcome<> entitle(Subscription& subscription, const Inventory& inventory) {
  if (subscription.own_filter)
    subscription.filter = *std::exchange(subscription.own_filter, std::nullopt);
  const Outcome<const User*> owner = restricted_owner(subscription, inventory);
  if (!owner || *owner == nullptr) return owner.map([](auto) {});
  const User& user = **owner;
  const auto entitlement = user.reads.find(subscription.channel);
  if (!user.has(Role::kSubscribe) || entitlement == user.reads.end()) {
    return forbid("user '{}' may not read channel '{}'", user.name, subscription.channel);
  }
  if (subscription.options.flow.priority != 0) return forbid("--priority is for administrators");
  // Its inputs would be another channel's events.
  subscription.options.runs_code = false;
  if (entitlement->second.empty()) return {};
  return force_filter(subscription, entitlement->second, inventory);
}

Outcome<> check_destination(const Subscription& subscription, const Inventory& inventory) {
  const Outcome<const User*> owner = restricted_owner(subscription, inventory);
  if (!owner || *owner == nullptr) return owner.map([](auto) {});
  const User& user = **owner;
  const auto has_it = [&](Subnet each) { return each.contains(subscription.to.address); };
  if (std::ranges::none_of(user.destinations, has_it)) {
    return forbid("user '{}' may not send to {}", user.name, to_string(subscription.to.address));
  }
  const Inventory::Streams& streams = inventory.streams_of(subscription.channel);
  const auto stream = streams.find(subscription.to);
  if (stream == streams.end() || !subscription.share.empty() ||
      stream->second.contains(subscription.name))
    return {};
  const Subscription& member = inventory.subscriptions().at(*stream->second.begin());
  if (plant::user_of_token(member.owner) == user.name) return {};
  return forbid("the stream to {} is someone else's", to_string(subscription.to));
}

Outcome<> check_quota(const Subscription& added, const Inventory& inventory) {
  const Outcome<const User*> owner = restricted_owner(added, inventory);
  if (!owner || *owner == nullptr) return owner.map([](auto) {});
  const User& user = **owner;
  const auto owned = inventory.owned().find(user.name);
  if ((owned != inventory.owned().end() ? owned->second.size() : 0) < user.max_subscriptions)
    return {};
  return forbid("user '{}' is at the quota of {} subscriptions", user.name, user.max_subscriptions);
}

void settle_passes(plant::Channel& channel, const plant::Roster& roster) {
  std::vector<std::uint64_t>& passes = channel.admission.passes;
  if (channel.admission.publishers == plant::Publishers::kAnyone) return passes.clear();
  passes = {passes.empty() ? random_pass() : passes.front()};
  for (const plant::UserToken& token : roster.tokens) {
    if (roster.user(plant::user_of_token(token.id))->may_write(channel.name)) {
      passes.push_back(pass_of(token, channel.name));
    }
  }
}

plant::Change plan_enforcement(const Inventory& inventory,
                               const std::function<bool(const Subscription&)>& is_catching_up) {
  // A new filter holds neither for the orders that a stream follows already, nor for its past.
  const auto would_outrun = [&](const Subscription& held, const Subscription& due) {
    return due.filter != held.filter && (!held.options.follow.empty() || is_catching_up(held)) &&
           !has_kept_entitlement(held, inventory);
  };
  plant::Change change;
  for (const auto& [user, names] : inventory.owned()) {
    for (const std::string& name : names) {
      const Subscription& held = inventory.subscriptions().at(name);
      Subscription due = held;
      // A stream's options cannot change while it runs.
      if (!renew_entitlement(due, inventory) || due.options != held.options ||
          would_outrun(held, due)) {
        change.remove_subscriptions.push_back(name);
      } else if (due != held) {
        change.put_subscriptions.push_back(std::move(due));
      }
    }
  }
  for (const auto& [name, held] : inventory.channels()) {
    plant::Channel due = held;
    settle_passes(due, inventory.roster());
    if (due != held) change.revise_channels.push_back(std::move(due));
  }
  return change;
}

}  // namespace penstock::ctl
