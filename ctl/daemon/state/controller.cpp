#include "ctl/daemon/state/controller.h"

#include <algorithm>

#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/log.h"
#include "ctl/daemon/plans/placing.h"
#include "ctl/daemon/rules/channel_rules.h"
#include "ctl/daemon/rules/delivery_rules.h"
#include "ctl/daemon/rules/derivations.h"
#include "ctl/daemon/rules/groups.h"
#include "ctl/daemon/rules/past_rules.h"
#include "ctl/daemon/rules/schema_rules.h"
#include "ctl/daemon/rules/subscription_rules.h"

namespace penstock::ctl {
namespace {

constexpr Duration kMaxWaitForTurn = std::chrono::seconds{4};
constexpr Duration kRetryFaultsEvery = std::chrono::seconds{2};
constexpr Duration kLookEvery = std::chrono::seconds{1};

Outcome<const plant::Subscription*> find_to_change(const std::string& name, const Caller& caller,
                                                   const Controller::At& at,
                                                   const Inventory& inventory) {
  const auto found = inventory.subscription(name);
  // Until then it would run as it is, where no revocation could find it.
  if (found && at && !(*found)->owner.empty())
    return fail("--at-seq is not for a user's own subscription");
  if (found && caller.may_change((*found)->owner)) return *found;
  if (caller.is_administrator()) return not_found(found.error());
  return not_found({fmt::format("you have no subscription '{}'", name)});
}

std::string describe(const plant::Subscription& subscription) {
  return fmt::format("subscription '{}' from '{}' to {}, filter '{:.200}'", subscription.name,
                     subscription.channel, to_string(subscription.to), subscription.filter);
}

}  // namespace

template <typename Work>
Outcome<> Controller::in_turn(Work work) {
  // The system's clock, because ThreadSanitizer does not see a lock that is timed by another.
  const std::unique_lock turn{turn_, std::chrono::system_clock::now() + kMaxWaitForTurn};
  if (turn) {
    catch_up();
    return work(deployment_.inventory());
  }
  return refuse(Refusal::Kind::kUnavailable,
                "the data plane is busy with an earlier change; nothing was changed");
}

Outcome<std::vector<std::string>> Controller::add_schemas(const KnownSchemas& file) {
  SchemaPlan plan;
  const Outcome<> added = in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY_ASSIGN(plan, plan_schema_addition(file, inventory));
    return deployment_.put_schemas(plan.schemas);
  });
  return added.map([&] {
    for (const auto& each : plan.schemas) log::info(fmt::format("added schema '{}'", each->name()));
    return plan.warnings;
  });
}

Outcome<> Controller::remove_schema(const std::string& name) {
  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    const Result<KnownSchemaPtr> schema = inventory.schema(name);
    if (!schema) return not_found(schema.error());
    TRY(check_schema_removal(**schema, inventory));
    return deployment_.remove_schema(name).map(
        [&] { log::info(fmt::format("removed schema '{}'", name)); });
  });
}

Outcome<> Controller::add_channel(plant::Channel channel) {
  return in_turn(
      [&](const Inventory& inventory) { return open_channel(std::move(channel), inventory); });
}

Outcome<std::vector<std::string>> Controller::derive(plant::Channel channel,
                                                     std::optional<plant::Framing> framing) {
  std::vector<std::string> warnings;
  const Outcome<> added = in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY_ASSIGN(warnings, settle_new_derivation(channel, framing, inventory, site_));
    if (channel.via.empty())
      channel.via = inventory.channels().at(channel.derived->from.front()).via;
    return open_channel(std::move(channel), inventory);
  });
  return added.map([&] { return warnings; });
}

Outcome<std::vector<std::string>> Controller::revise(const std::string& name,
                                                     const Revise& revision) {
  std::vector<std::string> warnings;
  const Outcome<> revised = in_turn([&](const Inventory& inventory) -> Outcome<> {
    const auto found = inventory.channel(name);
    if (!found) return not_found(found.error());
    plant::Channel channel = **found;
    if (!channel.derived) {
      return fail("channel '{}' is not derived, and only such a channel can be changed or paused",
                  name);
    }
    TRY_ASSIGN(channel.derived, revision(*channel.derived));
    TRY_ASSIGN(warnings, settle_revision(channel, inventory, with_kernel_networks(site_)));
    return commit({.revise_channels = {channel}}, fmt::format("changed channel '{}'", name));
  });
  return revised.map([&] { return warnings; });
}

Outcome<> Controller::open_channel(plant::Channel channel, const Inventory& inventory) {
  TRY(settle_new_channel(channel, inventory, with_kernel_networks(site_)));
  return commit({.add_channels = {channel}}, fmt::format("added channel '{}'", channel.name));
}

Outcome<> Controller::edit_channel(const std::string& name,
                                   const std::function<Result<>(plant::Channel&)>& edit) {
  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    const auto found = inventory.channel(name);
    if (!found) return not_found(found.error());
    plant::Channel channel = **found;
    TRY(edit(channel));
    TRY(check_admission(channel));
    TRY(check_journaling(channel));
    settle_passes(channel, inventory.roster());
    return commit({.revise_channels = {channel}}, fmt::format("changed channel '{}'", name));
  });
}

Outcome<> Controller::remove_channel(const std::string& name, bool force) {
  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    if (const auto channel = inventory.channel(name); !channel) return not_found(channel.error());
    TRY_ASSIGN(plant::Change change, plan_channel_removal(name, force, inventory));
    if (Commons* commons = deployment_.commons(); commons != nullptr && !force)
      TRY(commons->check_unused(name));
    return commit(std::move(change), fmt::format("removed channel '{}'", name));
  });
}

Outcome<plant::Subscription> Controller::add_subscription(plant::Subscription subscription,
                                                          const At& at, From from) {
  TRY(check_name("subscription", subscription.name));
  site_.normalise(subscription.options.via);
  const Outcome<> added = in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY(entitle(subscription, inventory));
    TRY(check_quota(subscription, inventory));
    if (!subscription.share.empty()) TRY(assign_group(subscription, inventory, site_));
    TRY(check_destination(subscription, inventory));
    TRY(check_new_subscription(subscription, inventory, with_kernel_networks(site_)));
    TRY_ASSIGN(plant::Change change, plan_addition(subscription, from, inventory));
    return commit(std::move(change), "added " + describe(subscription), at);
  });
  return added.map([&] { return subscription; });
}

Outcome<plant::Subscription> Controller::set_filter(const std::string& name, std::string filter,
                                                    const At& at, const Caller& caller,
                                                    bool has_snapshot) {
  TRY(check_name("subscription", name));
  plant::Subscription subscription;
  const Outcome<> changed = in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY_ASSIGN(const plant::Subscription* held, find_to_change(name, caller, at, inventory));
    subscription = *held;
    subscription.filter = std::move(filter);
    subscription.own_filter.reset();
    subscription.has_snapshot = held->has_snapshot || has_snapshot;
    TRY(check_joining(subscription, inventory));
    TRY(entitle(subscription, inventory));
    TRY(check_filter(subscription, inventory));
    if (!subscription.share.empty()) TRY(assign_group(subscription, inventory, site_));
    TRY(check_destination(subscription, inventory));
    if (subscription.to != held->to) TRY(check_stream(subscription, inventory, site_));
    return commit({.put_subscriptions = {subscription}}, "changed " + describe(subscription), at);
  });
  return changed.map([&] { return subscription; });
}

Outcome<> Controller::import(Import import, const At& at) {
  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY(prepare_import(import, inventory, with_kernel_networks(site_)));
    plant::Change change{.put_subscriptions = std::move(import.subscriptions),
                         .rewinds = import.rewinds};
    TRY(place(change, at, inventory, [&] { return deployment_.glance({.max_streams = 0}); }));
    Outcome<> outcome = deployment_.commit(change);
    if (outcome) {
      log::info(fmt::format("imported {} subscriptions", import.lines.size()));
    } else {
      name_line(outcome.error().message, change.put_subscriptions, import.lines);
    }
    return outcome;
  });
}

Outcome<> Controller::remove_subscription(const std::string& name, const At& at,
                                          const Caller& caller) {
  TRY(check_name("subscription", name));
  return remove(name, at, caller);
}

Outcome<> Controller::edit_roster(const EditRoster& edit) {
  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    plant::Roster roster = inventory.roster();
    TRY(edit(roster, inventory));
    TRY(deployment_.set_roster(roster));
    enforce_roster();
    return {};
  });
}

// Not at a place in a feed, even with a twin: that matters less than a revocation.
void Controller::enforce_roster() {
  std::optional<plant::Report> report;
  const auto is_catching_up = [&](const plant::Subscription& each) {
    if (!deployment_.inventory().channels().at(each.channel).journal) return false;
    if (!report) report = deployment_.glance({.max_streams = SIZE_MAX});
    // A data plane that is slow to answer may be doing anything.
    if (report->workers.empty()) return deployment_.view().health.state == Health::State::kRunning;
    return std::ranges::any_of(report->streams, [&](const plant::StreamReport& stream) {
      return stream.is_catching_up && stream.to == each.to && stream.channel == each.channel;
    });
  };
  plant::Change due = plan_enforcement(deployment_.inventory(), is_catching_up);
  const auto make = [&](plant::Change part) {
    return part == plant::Change{} ? Outcome<>{} : deployment_.commit(part);
  };
  // One that cannot take its new filter must end, and must not hold up the rest.
  if (!make({.put_subscriptions = due.put_subscriptions})) {
    for (const plant::Subscription& each : due.put_subscriptions) {
      if (make({.put_subscriptions = {each}}) ||
          deployment_.view().health.state != Health::State::kRunning)
        continue;
      due.remove_subscriptions.push_back(each.name);
    }
  }
  const Outcome<> made = make({.remove_subscriptions = due.remove_subscriptions}).and_then([&] {
    for (const std::string& name : due.remove_subscriptions) {
      log::info(fmt::format("ended '{}', which its owner may no longer have", name));
    }
    return make({.revise_channels = due.revise_channels});
  });
  is_roster_enforced_ = made && deployment_.view().health.state == Health::State::kRunning;
  if (!made) log::warning("entitlements are not in force yet: " + made.error().message);
}

Outcome<Rebuilding> Controller::apply(Blueprint blueprint, bool is_dry_run) {
  Rebuilding plan;
  const Outcome<> applied = in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY_ASSIGN(plan, plan_rebuilding(std::move(blueprint), inventory, with_kernel_networks(site_)));
    TRY(place(plan.change, {}, inventory, [&] { return deployment_.glance({.max_streams = 0}); }));
    if (plan.steps.empty()) return {};
    for (const std::string& name : plan.change.remove_channels) {
      if (Commons* commons = deployment_.commons()) TRY(commons->check_unused(name));
    }
    if (is_dry_run) return deployment_.rehearse(plan.change);
    TRY(deployment_.commit(plan.change, &plan.outline));
    log::info(fmt::format("applied a plant, in {} steps", plan.steps.size()));
    enforce_roster();
    return {};
  });
  return applied.map([&] { return std::move(plan); });
}

Outcome<std::string> Controller::back_up() {
  std::string image;
  const Outcome<> read = in_turn([&](const Inventory&) -> Outcome<> {
    TRY_ASSIGN(image, deployment_.registry_image());
    return {};
  });
  return read.map([&] { return std::move(image); });
}

Outcome<> Controller::hold_lease(plant::Subscription subscription, Instant now, bool ends_here,
                                 From from) {
  TRY(check_name("lease", subscription.name));
  subscription.name = lease_name(subscription.name);
  site_.normalise(subscription.options.via);
  TRY(entitle(subscription, deployment_.view().inventory));
  if (lease_terms_.grant(subscription, now)) return {};

  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    if (count_leases(inventory) >= kMaxLeases) {
      return fail("the appliance is at the limit of {} leases", kMaxLeases);
    }
    TRY(entitle(subscription, inventory));  // again, as the roster may have changed meanwhile
    TRY(check_quota(subscription, inventory));
    if (!ends_here) TRY(check_destination(subscription, inventory));
    TRY(check_new_subscription(subscription, inventory, with_kernel_networks(site_)));
    TRY_ASSIGN(plant::Change change, plan_addition(subscription, from, inventory));
    return commit(std::move(change), "added " + describe(subscription)).map([&] {
      lease_terms_.grant(subscription, now);
    });
  });
}

Outcome<> Controller::renew_lease(const std::string& id, Instant now) {
  if (lease_terms_.renew(lease_name(id), now)) return {};
  return not_found({fmt::format("there is no lease '{}'", id)});
}

void Controller::catch_up() {
  if (Commons* commons = deployment_.commons(); commons != nullptr && commons->catch_up())
    enforce_roster();
}

void Controller::follow_commons(const std::function<void()>& then) {
  constexpr Duration kShortWait = std::chrono::milliseconds{20};
  const std::unique_lock turn{turn_, std::chrono::system_clock::now() + kShortWait};
  if (!turn) return;
  catch_up();
  then();
}

Result<> Controller::synchronise() {
  const std::scoped_lock turn{turn_};
  return deployment_.synchronise();
}

void Controller::tend(Instant now) {
  const bool is_time_to_look = now >= next_look_;
  if (is_time_to_look) look_out(now);
  const std::scoped_lock turn{turn_};
  if (deployment_.view().health.state != Health::State::kRunning) return;
  if (is_time_to_look) deployment_.follow_bookings();
  if (now >= next_retry_) {
    next_retry_ = now + kRetryFaultsEvery;
    deployment_.retry_faults();
    if (!is_roster_enforced_) enforce_roster();
  }
  // In one change, since a host that fails takes all its leases with it.
  const std::vector<std::string> lapsed = lease_terms_.lapsed(now);
  plant::Change change{.remove_subscriptions = lapsed, .are_lapsed = true};
  if (lapsed.empty() || !deployment_.commit(change)) return;
  for (const std::string& name : lapsed) log::info(fmt::format("'{}' has run out", name));
}

/// Takes no turn, so that a data plane that is slow to answer holds up no change.
void Controller::look_out(Instant now) {
  next_look_ = now + kLookEvery;
  const plant::Report report =
      deployment_.glance({.max_streams = Lookout::kMaxStreams, .only_slow_streams = true});
  if (report.workers.empty()) return;
  const std::vector<Lookout::News> news =
      lookout_.look_at(report, deployment_.view().inventory, now);
  for (const auto& [is_bad, text] : news) is_bad ? log::warning(text) : log::info(text);
}

Outcome<> Controller::commit(plant::Change change, std::string_view news, const At& at) {
  TRY(place(change, at, deployment_.inventory(),
            [&] { return deployment_.glance({.max_streams = 0}); }));
  return deployment_.commit(change).map([&] {
    log::info(at ? fmt::format("{}, from event {} on", news, at->number) : std::string{news});
  });
}

Outcome<> Controller::remove(const std::string& subscription, const At& at, const Caller& caller) {
  return in_turn([&](const Inventory& inventory) -> Outcome<> {
    TRY_ASSIGN(const plant::Subscription* held,
               find_to_change(subscription, caller, at, inventory));
    return commit({.remove_subscriptions = {subscription}}, "removed " + describe(*held), at);
  });
}

}  // namespace penstock::ctl
