#include "ctl/daemon/plans/blueprint.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/rules/channel_rules.h"
#include "ctl/daemon/rules/delivery_rules.h"
#include "ctl/daemon/rules/derivations.h"
#include "ctl/daemon/rules/groups.h"
#include "ctl/daemon/rules/past_rules.h"
#include "ctl/daemon/rules/schema_rules.h"
#include "ctl/daemon/rules/subscription_rules.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

using plant::Channel;
using plant::Subscription;

Result<> blame(std::string_view kind, std::string_view name, const Result<>& outcome) {
  return outcome ? outcome : fail("{} '{}': {}", kind, name, outcome.error().message);
}

/// Refuses a name that comes twice.
template <typename Items, typename NameOf>
Result<std::set<std::string>> names_of(std::string_view kind, const Items& items, NameOf name_of) {
  std::set<std::string> names;
  for (const auto& item : items) {
    if (!names.insert(name_of(item)).second)
      return fail("{} '{}': it is there twice", kind, name_of(item));
  }
  return names;
}

constexpr auto kNameOfSpec = [](const auto& framed) { return framed.spec.name; };

/// Only its derivation, admission, retention and spread can change under a channel's streams.
Result<> check_revisable(Channel wanted, const Channel& held) {
  if (wanted.derived && held.derived && wanted.derived->has_output == held.derived->has_output) {
    wanted.derived = held.derived;
  }
  wanted.admission = held.admission;
  wanted.cluster = held.cluster;
  if (wanted.journal && held.journal) wanted.journal = held.journal;
  const plant::Json differences = plant::Json::diff(plant::encode(held), plant::encode(wanted));
  if (differences.empty()) return {};
  const std::string path = differences.front().at("path");
  return fail(
      "its '{}' cannot change while it runs; remove the channel first, or give the new one another "
      "name",
      path.substr(1, path.find('/', 1) - 1));
}

/// Tries each step on an outline of the plant, so that the later are checked against the earlier.
class Rebuilder {
 public:
  Rebuilder(Blueprint blueprint, const Inventory& inventory, const Site& site)
      : wanted_{std::move(blueprint)}, held_{inventory}, site_{site} {}

  Result<Rebuilding> plan() && {
    TRY_ASSIGN(channel_names_, names_of("channel", wanted_.channels, kNameOfSpec));
    for (const auto& [name, channel] : held_.channels()) {
      if (!channel_names_.contains(name)) plan_.change.remove_channels.push_back(name);
    }
    TRY(plan_removal_of_subscriptions());
    TRY(plan_schemas());
    // The old channels stay for now, since the data plane opens the new before it closes those.
    TRY(plan_channels());
    for (const std::string& name : plan_.change.remove_channels) note("remove", "channel", name);
    trial_.apply({.remove_channels = plan_.change.remove_channels});
    if (wanted_.subscriptions) TRY(plan_subscriptions(*wanted_.subscriptions));
    TRY(plan_users());
    return std::move(plan_);
  }

 private:
  void note(const char* verb, const char* kind, const std::string& name) {
    plan_.steps.push_back({verb, kind, name});
  }
  void warn(std::string_view kind, std::string_view name,
            const std::vector<std::string>& warnings) {
    for (const std::string& each : warnings)
      plan_.warnings.push_back(fmt::format("{} '{}': {}", kind, name, each));
  }

  void enter(const Subscription& subscription) {
    if (trial_.streams_of(subscription.channel).contains(subscription.to)) return;
    trial_.apply({.put_subscriptions = {subscription}});
  }

  /// Leaves the outline with just the streams that are not the blueprint's to decide.
  Result<> plan_removal_of_subscriptions() {
    plant::Change emptying;
    for (const auto& [name, each] : trial_.subscriptions())
      emptying.remove_subscriptions.push_back(name);
    trial_.apply(emptying);
    std::set<std::string> names;
    if (wanted_.subscriptions) {
      TRY_ASSIGN(names, names_of("subscription", *wanted_.subscriptions, kNameOfSpec));
    }
    for (const auto& [name, each] : held_.subscriptions()) {
      const bool is_decided = wanted_.subscriptions && belongs_to_plant(each);
      if (is_decided && names.contains(name)) continue;
      if (!is_decided && channel_names_.contains(each.channel)) {
        enter(each);
      } else {
        plan_.change.remove_subscriptions.push_back(name);
        if (!is_lease(name)) note("remove", "subscription", name);
      }
    }
    return {};
  }

  Result<> plan_schemas() {
    TRY_ASSIGN(const auto names,
               names_of("schema", wanted_.schemas, [](const auto& each) { return each->name(); }));
    for (const auto& [name, schema] : held_.schemas()) {
      if (schema->is_built_in || names.contains(name)) continue;
      trial_.remove_schema(name);
      note("remove", "schema", name);
    }
    Inventory lasting = trial_;
    lasting.apply({.remove_channels = plan_.change.remove_channels});
    TRY_ASSIGN(SchemaPlan schemas, plan_schema_addition(wanted_.schemas, lasting));
    for (const KnownSchemaPtr& each : schemas.schemas) {
      note(held_.schemas().contains(each->name()) ? "change" : "add", "schema", each->name());
    }
    trial_.put_schemas(schemas.schemas);
    plan_.warnings = std::move(schemas.warnings);
    return {};
  }

  Result<> plan_channels() {
    std::vector<const Channel*> all;
    std::map<const Channel*, const Blueprint::Framed<Channel>*> entries;
    all.reserve(wanted_.channels.size());
    for (const auto& entry : wanted_.channels) entries[all.emplace_back(&entry.spec)] = &entry;
    for (const Channel* each : plant::sources_first(all)) {
      TRY(blame("channel", each->name, plan_channel(*entries.at(each))));
    }
    return {};
  }

  Result<> plan_channel(const Blueprint::Framed<Channel>& entry) {
    auto [channel, framing, names_publishers] = entry;
    std::vector<std::string> warnings;
    if (channel.derived) {
      for (const std::string& source : channel.derived->from) {
        if (!channel_names_.contains(source))
          return fail("its source '{}' is not in the plant", source);
      }
      TRY_ASSIGN(warnings, settle_new_derivation(channel, framing, trial_, site_));
      if (channel.via.empty())
        channel.via = trial_.channels().at(channel.derived->from.front()).via;
    } else {
      TRY_ASSIGN(const KnownSchemaPtr schema, trial_.schema(channel.schema));
      channel.framing = framing.value_or(schema->framing);
    }
    if (!names_publishers) settle_publishers(channel, site_);
    if (const auto held = held_.channels().find(channel.name); held != held_.channels().end()) {
      return plan_revision(std::move(channel), held->second);
    }
    TRY(settle_new_channel(channel, trial_, site_));
    trial_.apply({.add_channels = {channel}});
    note("add", "channel", channel.name);
    warn("channel", channel.name, warnings);
    plan_.change.add_channels.push_back(std::move(channel));
    return {};
  }

  Result<> plan_revision(Channel channel, const Channel& held) {
    site_.normalise(channel);
    channel.idl = held.idl;
    channel.incarnation = held.incarnation;
    if (channel.recovery_port == 0) channel.recovery_port = held.recovery_port;
    channel.admission.passes = held.admission.passes;
    channel.route = held.route;
    if (held.cluster) {
      plant::Spread& spread = channel.cluster ? *channel.cluster : channel.cluster.emplace();
      if (spread.homes.empty()) spread.homes = held.cluster->homes;
      std::tie(spread.id, spread.number, spread.added_at) =
          std::tie(held.cluster->id, held.cluster->number, held.cluster->added_at);
      channel.recovery_port = held.recovery_port;  // each appliance has its own
    }
    TRY(check_revisable(channel, held));
    TRY(check_admission(channel));
    TRY(check_journaling(channel));
    if (channel == held) return {};
    if (channel.derived) {
      for (const std::string& source : held.derived->from) {
        if (channel_names_.contains(source)) continue;
        return fail("it is still draining '{}', so remove that in a later step", source);
      }
      Channel rehearsal = channel;  // which would gain the parameters that it has now
      TRY_ASSIGN(const auto warnings, settle_revision(rehearsal, trial_, site_));
      warn("channel", channel.name, warnings);
    }
    settle_passes(channel, trial_.roster());
    trial_.apply({.revise_channels = {channel}});
    note("change", "channel", channel.name);
    plan_.change.revise_channels.push_back(std::move(channel));
    return {};
  }

  Result<> plan_subscriptions(std::vector<Blueprint::Framed<Subscription>>& all) {
    // Those that need a new group wait until all that keep theirs have been seen.
    std::vector<Subscription*> groupless;
    for (auto& [each, framing, unused] : all) {
      TRY(blame("subscription", each.name, settle(each, framing)));
      if (!each.share.empty() && each.to.address.is_any()) {
        groupless.push_back(&each);
      } else {
        TRY(blame("subscription", each.name, plan_subscription(each)));
      }
    }
    for (Subscription* each : groupless) {
      TRY_ASSIGN(each->to, group_for(*each, trial_, site_));
      TRY(blame("subscription", each->name, plan_subscription(*each)));
    }
    return check_room_for(plan_.change.put_subscriptions.size(), held_);
  }

  [[nodiscard]] const Subscription* namesake_of(const Subscription& subscription) const {
    const auto found = held_.subscriptions().find(subscription.name);
    return found != held_.subscriptions().end() ? &found->second : nullptr;
  }

  Result<> settle(Subscription& subscription, std::optional<plant::Framing> framing) const {
    TRY(check_name("subscription", subscription.name));
    const Subscription* held = namesake_of(subscription);
    if (held != nullptr && !belongs_to_plant(*held)) {
      return fail("user '{}' has one of that name", plant::user_of_token(held->owner));
    }
    TRY_ASSIGN(const Channel* channel, trial_.channel(subscription.channel));
    subscription.options.framing = framing.value_or(channel->framing);
    site_.normalise(subscription.options.via);
    if (subscription.share.empty()) return {};
    TRY_ASSIGN(subscription.share, share_of(subscription, trial_));
    if (held != nullptr && !held->share.empty() && held->channel == subscription.channel &&
        (held->share == subscription.share ||
         held_.streams_of(held->channel).at(held->to).size() == 1)) {
      subscription.to = held->to;
    }
    return {};
  }

  Result<> plan_subscription(const Subscription& subscription) {
    TRY(check_stream(subscription, trial_, site_));
    enter(subscription);
    const Subscription* held = namesake_of(subscription);
    if (held != nullptr && *held == subscription) return {};
    TRY(check_filter(subscription, trial_));
    note(held != nullptr ? "change" : "add", "subscription", subscription.name);
    plan_.change.put_subscriptions.push_back(subscription);
    return {};
  }

  Result<> plan_users() {
    if (wanted_.users.size() > plant::kMaxUsers)
      return fail("the limit is {} users", plant::kMaxUsers);
    TRY_ASSIGN(const auto names,
               names_of("user", wanted_.users, [](const auto& each) { return each.name; }));
    for (const plant::User& user : wanted_.users) {
      const plant::User* held = held_.roster().user(user.name);
      if (held != nullptr && *held == user) continue;
      TRY(blame("user", user.name, check_user(user, trial_).map([&](const auto& warnings) {
        warn("user", user.name, warnings);
      })));
      note(held != nullptr ? "change" : "add", "user", user.name);
    }
    for (const plant::User& user : held_.roster().users) {
      if (!names.contains(user.name)) note("remove", "user", user.name);
    }
    plant::Roster roster{std::move(wanted_.users), held_.roster().tokens};
    std::ranges::sort(roster.users, {}, &plant::User::name);
    std::erase_if(roster.tokens, [&](const plant::UserToken& each) {
      return roster.user(plant::user_of_token(each.id)) == nullptr;
    });
    trial_.set_roster(std::move(roster));
    return {};
  }

  Blueprint wanted_;
  const Inventory& held_;
  const Site& site_;
  Rebuilding plan_{.outline = held_.outline()};
  Inventory& trial_ = plan_.outline;
  std::set<std::string> channel_names_;
};

}  // namespace

Result<Rebuilding> plan_rebuilding(Blueprint blueprint, const Inventory& inventory,
                                   const Site& site) {
  return Rebuilder{std::move(blueprint), inventory, site}.plan();
}

void settle_publishers(Channel& channel, const Site& site) {
  if (site.has_users && channel.takes_publishers() && !channel.is_direct) {
    channel.admission.publishers = plant::Publishers::kRegistered;
  }
}

Result<> settle_new_channel(Channel& channel, const Inventory& inventory, const Site& site) {
  site.normalise(channel);
  TRY(check_new_channel(channel, inventory, site));
  const KnownSchema& schema = *inventory.schemas().at(channel.schema);
  TRY_ASSIGN(channel.recovery_port, recovery_port_for(channel, inventory));
  channel.idl = schema.is_built_in ? "" : *schema.idl;
  settle_passes(channel, inventory.roster());
  return {};
}

}  // namespace penstock::ctl
