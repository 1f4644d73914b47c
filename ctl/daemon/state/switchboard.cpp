#include "ctl/daemon/state/switchboard.h"

#include <algorithm>

#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/plans/demand.h"
#include "ctl/daemon/rules/rules.h"
#include "matcher/language/digest.h"
#include "matcher/language/stateless_filter.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

/// A lease is renewed every second, and a publisher asks ten times as often.
constexpr Duration kTimeToCallAgain = std::chrono::milliseconds{1500};
/// So that any program reads it exactly from JSON.
constexpr std::uint64_t kVersions = std::uint64_t{1} << 52;

/// Also forces its owner's filter on it.
Outcome<> check_direct(plant::Subscription& lease, const Inventory& inventory) {
  TRY(entitle(lease, inventory));
  TRY(check_destination(lease, inventory));
  TRY_ASSIGN(const plant::Channel* channel, inventory.channel(lease.channel));
  if (!channel->is_direct) return fail("channel '{}' is not direct", channel->name);
  TRY_ASSIGN(const schemas::Schema* schema, inventory.schema_of(channel->name));
  const auto filter = matcher::StatelessFilter::make(*schema, lease.filter);
  if (filter) return {};
  return fail("it cannot be direct with the filter that it has or is forced to have: {}",
              filter.error().message);
}

}  // namespace

Switchboard::Floodgate::Floodgate(Switchboard& switchboard, std::vector<std::string> channels)
    : switchboard_{switchboard} {
  opened_ = with_all_sources(std::move(channels), switchboard.deployment_.view().inventory);
  {
    const std::scoped_lock lock{switchboard.mutex_};
    switchboard.flooded_.insert(opened_.begin(), opened_.end());
    switchboard.answers_.clear();
  }
  switchboard.await_publishers();
}

Switchboard::Floodgate::~Floodgate() {
  const std::scoped_lock lock{switchboard_.mutex_};
  std::multiset<std::string>& flooded = switchboard_.flooded_;
  for (const std::string& channel : opened_) flooded.erase(flooded.find(channel));
  switchboard_.answers_.clear();
}

Switchboard::Switchboard(const Deployment& deployment, Instant now) : deployment_{deployment} {
  const Deployment::View view = deployment.view();
  for (const auto& [name, channel] : view.inventory.channels()) {
    if (is_on_demand(channel, view.inventory)) inherited_.insert(name);
  }
  all_known_at_ = inherited_.empty() ? now : now + kTimeToCallAgain;
}

Outcome<Switchboard::Answer> Switchboard::ask(const std::string& publisher,
                                              const std::string& channel, std::uint64_t held,
                                              Instant now) {
  TRY(check_name("publisher", publisher));
  TRY(deployment_.view().inventory.channel(channel));
  const std::scoped_lock lock{mutex_};
  expire(now);
  const Answer& answer = current(channel);
  const bool is_direct = answer.demand && answer.demand->is_direct;
  acknowledged_.notify_all();
  publishers_.erase(publisher);
  if (answer.version == 0 && held == 0) return Answer{};
  if (publishers_.size() == kMaxPublishers) {
    if (!is_direct) return Answer{};
    // One that is running may go on, and ask again.
    return refuse(held != 0 ? Refusal::Kind::kUnavailable : Refusal::Kind::kInvalid,
                  fmt::format("the appliance is at the limit of {} publishers that it directs",
                              kMaxPublishers));
  }
  publishers_[publisher] = {channel, held, now + plant::kDemandTerm};
  if (is_direct && now < all_known_at_ && inherited_.contains(channel)) {
    if (held != 0) return Answer{held};  // so it knows that any newcomer waits for it
    return refuse(Refusal::Kind::kUnavailable,
                  "penstockd has just started, and awaits the channel's subscribers");
  }
  return held == answer.version ? Answer{held} : answer;
}

void Switchboard::forget_publisher(const std::string& publisher) {
  const std::scoped_lock lock{mutex_};
  publishers_.erase(publisher);
  acknowledged_.notify_all();
}

void Switchboard::await_publishers() {
  std::unique_lock lock{mutex_};
  // By then, each has asked again, or sends everything, or knows that it owes newcomers a gap.
  const Instant latest = std::max(Clock::now(), all_known_at_) + plant::kDemandTerm;
  for (Instant now = Clock::now(); now < latest; now = Clock::now()) {
    expire(now);
    Instant until = all_known_at_;
    for (const auto& [id, each] : publishers_) {
      if (each.held != current(each.channel).version) until = std::max(until, each.until);
    }
    if (until <= now) return;
    acknowledged_.wait_for(lock, std::min(until, latest) - now);
  }
}

Outcome<> Switchboard::introduce(plant::Subscription lease, Instant now) {
  TRY(check_name("lease", lease.name));
  const std::scoped_lock lock{mutex_};
  expire(now);
  const Deployment::View view = deployment_.view();
  TRY(check_direct(lease, view.inventory));
  if (lease.to.address.is_multicast() || lease.to.address.is_any()) {
    return fail("a direct subscriber has an address of its own, not {}", to_string(lease.to));
  }
  const auto is_other = [&](const auto& each) {
    return each.second.lease.channel == lease.channel && each.first != lease.name;
  };
  if (std::ranges::count_if(subscribers_, is_other) == plant::kMaxDirectSubscribers) {
    return fail("channel '{}' is at the limit of {} direct subscribers", lease.channel,
                plant::kMaxDirectSubscribers);
  }
  subscribers_[lease.name] = {lease, now + kLeaseTerm};
  answers_.clear();
  return {};
}

bool Switchboard::renew(const std::string& id, Instant now) {
  const std::scoped_lock lock{mutex_};
  const auto found = subscribers_.find(id);
  if (found == subscribers_.end() || found->second.until <= now) return false;
  const Deployment::View view = deployment_.view();
  const auto channel = view.inventory.channels().find(found->second.lease.channel);
  if (channel == view.inventory.channels().end() || !channel->second.is_direct) return false;
  found->second.until = now + kLeaseTerm;
  return true;
}

bool Switchboard::withdraw(const std::string& id) {
  const std::scoped_lock lock{mutex_};
  answers_.clear();
  return subscribers_.erase(id) != 0;
}

void Switchboard::enforce_roster() {
  const std::scoped_lock lock{mutex_};
  const Deployment::View view = deployment_.view();
  answers_.clear();
  for (auto each = subscribers_.begin(); each != subscribers_.end();) {
    each = check_direct(each->second.lease, view.inventory) ? std::next(each)
                                                            : subscribers_.erase(each);
  }
}

std::size_t Switchboard::subscribers_of(const std::string& channel) {
  const std::scoped_lock lock{mutex_};
  expire(Clock::now());
  return std::ranges::count_if(
      subscribers_, [&](const auto& each) { return each.second.lease.channel == channel; });
}

const Switchboard::Answer& Switchboard::current(const std::string& channel) {
  const Deployment::View view = deployment_.view();
  if (std::exchange(revision_, view.inventory.revision()) != view.inventory.revision())
    answers_.clear();
  const auto [entry, is_new] = answers_.try_emplace(channel);
  const auto spec = view.inventory.channels().find(channel);
  if (!is_new || spec == view.inventory.channels().end()) return entry->second;
  plant::Demand demand = flooded_.contains(channel) ? demand_for_all(spec->second, view.inventory)
                                                    : demand_on(spec->second, view.inventory);
  for (const auto& [id, each] : subscribers_) {
    if (each.lease.channel != channel || !demand.is_direct) continue;
    demand.subscribers.push_back({id, each.lease.filter, each.lease.to});
  }
  if (demand == plant::Demand{}) return entry->second;
  const std::uint64_t hash = matcher::digest_of(bytes_of(plant::serialize(demand))).front();
  return entry->second = {1 + hash % kVersions, std::move(demand)};
}

void Switchboard::expire(Instant now) {
  const auto is_over = [&](const auto& each) { return each.second.until <= now; };
  std::erase_if(publishers_, is_over);
  if (std::erase_if(subscribers_, is_over) != 0) answers_.clear();
}

}  // namespace penstock::ctl
