#include "ctl/daemon/rules/past_rules.h"

#include "base/size.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/rules/subscription_rules.h"

namespace penstock::ctl {
namespace {

constexpr DurationRange kJournalAges{std::chrono::seconds{1}, kMaxDuration};
constexpr DurationRange kJournalSyncs{Duration::zero(), std::chrono::hours{1}};
constexpr DurationRange kAckTimes{std::chrono::milliseconds{100}, std::chrono::hours{24}};
constexpr std::uint32_t kMostTries = 1000;

Result<> check_can_catch_up(const plant::Subscription& subscription, const plant::Channel& channel,
                            std::string_view flag) {
  TRY(check_has_journal(channel, flag));
  if (subscription.options.is_always_open())
    return fail("{} cannot be given to a member, or in causal order", flag);
  if (!subscription.share.empty())
    return fail("{} needs a destination of its own, not --to auto", flag);
  return {};
}

Result<> check_tracked(const plant::Subscription& subscription, const plant::Channel& channel) {
  const plant::StreamOptions& options = subscription.options;
  if (channel.cluster && is_lease(subscription.name) &&
      options.framing == plant::Framing::kNative && !options.flow.may_conflate() &&
      !options.is_always_open() && !subscription.has_snapshot) {
    return {};
  }
  return fail("only a plain native lease on a channel of a cluster can be tracked");
}

Result<> check_member(const plant::Subscription& joining, const plant::Channel& channel,
                      const Inventory& inventory) {
  TRY(check_name("member", joining.options.member));
  std::size_t members = 0;
  const auto& all = inventory.subscriptions();
  for (auto each = all.lower_bound(kLeasePrefix); each != all.end() && is_lease(each->first);
       ++each) {
    const plant::Subscription& other = each->second;
    if (other.channel != channel.name || other.options.member.empty()) continue;
    if (other.options.member == joining.options.member) {
      return fail(
          "channel '{}' has a member '{}' already; the name of one that has died is free within {}",
          channel.name, other.options.member,
          format_duration(kLeaseTerm + std::chrono::seconds{1}));
    }
    ++members;
  }
  if (members < plant::kMaxMembers) return {};
  return fail("channel '{}' is at the limit of {} members", channel.name, plant::kMaxMembers);
}

}  // namespace

Result<> check_journaling(const plant::Channel& channel) {
  if (!channel.journal) return {};
  if (channel.twin) {
    return fail(
        "a channel with a twin cannot have a journal, since each restart would write the session "
        "again; journal another channel, which takes a stream of each twin as its A and B lines");
  }
  const auto [size, age, sync] = *channel.journal;
  if (size < plant::kJournalSizes.least || size > plant::kJournalSizes.most) {
    return fail("--journal-size must be from {} to {}, not {}",
                format_size(plant::kJournalSizes.least), format_size(plant::kJournalSizes.most),
                format_size(size));
  }
  TRY(check_duration("--journal-age", age, kJournalAges));
  return check_duration("--journal-sync", sync, kJournalSyncs);
}

Result<> check_has_journal(const plant::Channel& channel, std::string_view purpose) {
  if (channel.journal && channel.is_replica()) {
    return fail("{} needs a journal, and that of channel '{}' is on appliance '{}'", purpose,
                channel.name, channel.cluster.value().homes.front());
  }
  if (channel.journal) return {};
  return fail("{} needs a journal, and channel '{}' was added without --journal", purpose,
              channel.name);
}

Result<> check_joining(const plant::Subscription& subscription, const Inventory& inventory) {
  TRY_ASSIGN(const plant::Channel* channel, inventory.channel(subscription.channel));
  if (subscription.has_snapshot) TRY(check_can_catch_up(subscription, *channel, "--snapshot"));
  const plant::StreamOptions& options = subscription.options;
  if (options.is_tracked) TRY(check_tracked(subscription, *channel));
  if (!options.is_paced && !options.is_always_open()) return {};
  if (!is_lease(subscription.name) || options.framing != plant::Framing::kNative) {
    return fail("only a lease in the native framing can be paced, causal or a member");
  }
  if (!options.is_always_open()) return {};
  if (options.flow.may_conflate())
    return fail("conflation would reorder the events of a member, or in causal order");
  if (channel->cluster && (channel->is_replica() || channel->cluster->homes.size() != 1)) {
    return fail(
        "views and causal order hold on one appliance, so they need the only home of channel '{}'",
        channel->name);
  }
  if (channel->is_direct) {
    return fail(
        "the events of channel '{}' bypass the appliance, so it cannot order them with views or "
        "with other channels",
        channel->name);
  }
  return options.member.empty() ? Result<>{} : check_member(subscription, *channel, inventory);
}

Result<> check_rewind(const plant::Subscription& subscription, const Inventory& inventory) {
  TRY_ASSIGN(const plant::Channel* channel, inventory.channel(subscription.channel));
  TRY(check_can_catch_up(subscription, *channel, "--from"));
  if (subscription.options.is_tracked) return fail("a tracked lease cannot begin in the past");
  if (subscription.has_snapshot)
    return fail("--from and --snapshot are two ways to begin; give one");
  if (!inventory.streams_of(channel->name).contains(subscription.to)) return {};
  return fail(
      "the stream from '{}' to {} is running, and cannot go back; give --from another destination",
      channel->name, to_string(subscription.to));
}

Result<plant::Change> plan_addition(const plant::Subscription& subscription,
                                    std::optional<std::uint64_t> from, const Inventory& inventory) {
  plant::Change change{.put_subscriptions = {subscription}};
  if (!from) return change;
  TRY(check_rewind(subscription, inventory));
  change.rewinds = {{subscription.name, *from}};
  return change;
}

Result<> check_queue(const plant::Queue& queue, const Inventory& inventory) {
  TRY(check_name(queue.is_durable ? "durable subscription" : "queue", queue.name));
  TRY_ASSIGN(const plant::Channel* channel, inventory.channel(queue.channel));
  TRY(check_has_journal(*channel, queue.is_durable ? "a durable subscription" : "a queue"));
  const plant::Queue usual;
  if (queue.is_durable && (!queue.key.empty() || queue.ack_within != usual.ack_within ||
                           queue.max_tries != usual.max_tries)) {
    return fail(
        "a durable subscription has one client, so it takes no --key, --ack-within or --max-tries");
  }
  if (!queue.is_durable && !queue.follow.empty()) {
    return fail(
        "--follow is for a durable subscription: a queue's members would each get part of an "
        "order");
  }
  TRY(check_duration("--ack-within", queue.ack_within, kAckTimes));
  if (queue.max_tries == 0 || queue.max_tries > kMostTries) {
    return fail("--max-tries must be from 1 to {}, not {}", kMostTries, queue.max_tries);
  }
  return check_filter({.channel = queue.channel,
                       .filter = queue.filter,
                       .options = {.follow = queue.follow, .include_status = queue.include_status}},
                      inventory);
}

}  // namespace penstock::ctl
