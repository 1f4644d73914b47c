#include "ctl/daemon/cluster/routing/requests.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "ctl/daemon/inventory/leases.h"
#include "plant/coding/codec.h"
#include "schemas/catalog.h"

namespace penstock::ctl::cluster {
namespace {

using plant::Channel;
using plant::Want;

constexpr Duration kNarrowEvery = std::chrono::seconds{1};
constexpr Duration kTimeToRoute = std::chrono::seconds{3};
constexpr Duration kLookForRouteEvery = std::chrono::milliseconds{2};
constexpr int kMostTriesToWrite = 3;

Want want_of(const plant::Subscription& subscription) {
  return {subscription.filter, subscription.options.follow, subscription.options.include_status};
}

bool has_own_feed(const Channel& channel) {
  return !channel.is_replica() && !channel.takes_publishers();
}

/// Stops once there are too many to be of use.
std::set<Want> wants_here(const Channel& channel, const Inventory& inventory) {
  std::set<Want> wants;
  if (channel.journal && !channel.is_replica()) wants.insert({});
  for (const auto& [name, other] : inventory.channels()) {
    if (other.derives_from(channel.name) && !other.is_replica())
      wants.insert({other.derived.value().filter});
  }
  for (const auto& [to, names] : inventory.streams_of(channel.name)) {
    for (const std::string& name : names) {
      const Want want = want_of(inventory.subscriptions().at(name));
      if (wants.size() <= Cover::kMaxCandidates || !want.follow.empty()) wants.insert(want);
      if (wants.size() > Cover::kMaxCandidates) break;
    }
  }
  return wants;
}

bool has_stored_subscriptions(const std::string& channel, const Inventory& inventory) {
  return std::ranges::any_of(inventory.streams_of(channel), [](const auto& stream) {
    return stream.second.size() != count_leases_in(stream.second);
  });
}

}  // namespace

/// It starts from what etcd has, which an earlier run of this appliance may still rely on.
Requests::Page* Requests::page_of(const Channel& channel, const Accord& accord) {
  const plant::Spread& spread = channel.cluster.value();
  const bool can_follow = spread.routing != plant::Routing::kRendezvous &&
                          (!channel.takes_publishers() || spread.homes.size() == 1);
  const auto found = pages_.find(channel.name);
  if (found != pages_.end() && found->second.channel_id == spread.id &&
      found->second.can_follow == can_follow) {
    return &found->second;
  }
  Result<schemas::SchemaPtr> schema = schemas::open_schema(channel.schema, channel.idl);
  if (!schema) return nullptr;
  Page page{spread.id, can_follow, Cover{std::move(*schema), can_follow}};
  const Etcd::Record& record = accord.record(keys::interests(channel.name) + self_);
  if (const Result<Request> request = plant::deserialize<Request>(record.value)) {
    for (const Want& each : request->wants) page.cover.add(each);
    page.written = *request;
    page.revision = record.modified;
  }
  return &pages_.insert_or_assign(channel.name, std::move(page)).first->second;
}

Result<> Requests::write(const Channel& channel, Page& page, bool has_subscriptions,
                         const Accord& accord) {
  const Request request{has_own_feed(channel) ? std::vector<Want>{} : page.cover.wants(),
                        has_subscriptions};
  if (page.written == request || (page.revision == 0 && request == Request{})) return {};
  const std::string spec = keys::spec(channel.name);
  const std::string key = keys::interests(channel.name) + self_;
  page.written.reset();  // whatever happens, it may have reached etcd
  for (int tries = 0; tries < kMostTriesToWrite; ++tries) {
    // Without this condition, a write that has timed out could be made after a later one.
    const Revision known = std::exchange(page.revision, std::max<Revision>(page.revision, 1));
    TRY_ASSIGN(const std::optional<Revision> revision,
               etcd_.transact({{spec, accord.record(spec).created, true}, {key, known}},
                              {{key, plant::serialize(request)}}));
    if (revision) {
      page.written = request;
      page.revision = *revision;
      return {};
    }
    TRY_ASSIGN(const Etcd::Listing listing, etcd_.list(key));
    const auto own = std::ranges::find(listing.records, key, &Etcd::Record::key);
    page.revision = own != listing.records.end() ? own->modified : 0;
  }
  return fail("channel '{}' has just been removed at another appliance", channel.name);
}

Outcome<> Requests::widen_for(const plant::Change& change, const std::string& fault) {
  const Inventory& inventory = deployment_.inventory();
  std::map<std::string, std::pair<std::set<Want>, bool>> needs;
  for (const plant::Subscription& each : change.put_subscriptions) {
    auto& [wants, is_stored] = needs[each.channel];
    if (wants.size() <= Cover::kMaxCandidates) wants.insert(want_of(each));
    is_stored = is_stored || !is_lease(each.name);
  }
  for (const std::vector<Channel>* list : {&change.add_channels, &change.revise_channels}) {
    for (const Channel& each : *list) {
      const auto held = inventory.channels().find(each.name);
      const bool is_as_it_was = held != inventory.channels().end() &&
                                list == &change.revise_channels &&
                                held->second.derived == each.derived;
      if (!each.derived || each.is_replica() || is_as_it_was) continue;
      for (const std::string& source : each.derived->from)
        needs[source].first.insert({each.derived->filter});
    }
  }
  const AccordPtr accord = mirror_.latest();
  for (const auto& [name, need] : needs) {
    const auto fresh = std::ranges::find(change.add_channels, name, &Channel::name);
    const bool is_fresh = fresh != change.add_channels.end();
    const Channel& channel = is_fresh ? *fresh : inventory.channels().at(name);
    const bool is_sequenced_here = has_own_feed(channel) || channel.route.value().lead;
    if (has_own_feed(channel) && !need.second) continue;
    Page* page = accord && accord->channels.contains(name) ? page_of(channel, *accord) : nullptr;
    if (page == nullptr)
      return refuse(Refusal::Kind::kUnavailable, "out of touch with the cluster: " + fault);
    narrowed_.erase(name);
    if (need.first.size() > Cover::kMaxCandidates) page->cover.add({});
    for (const Want& each : need.first) page->cover.add(each);
    const bool is_stored = need.second || has_stored_subscriptions(name, inventory);
    const bool is_covered = page->written && page->written->wants == page->cover.wants();
    const Result<> written = fault.empty() ? write(channel, *page, is_stored, *accord)
                             : is_covered  ? Result<>{}
                                           : fail("out of touch with the cluster: {}", fault);
    if (!written) return refuse(Refusal::Kind::kUnavailable, written.error().message);
    if (!is_fresh && !is_sequenced_here) TRY(await_route(channel, page->revision));
  }
  return {};
}

bool Requests::may_have_to_take_over(const Channel& channel) const {
  const AccordPtr accord = mirror_.latest();
  const Claim* claim = accord->claim_on(channel.name);
  return claim != nullptr && !accord->is_live(claim->home) &&
         std::ranges::count(channel.cluster.value().homes, self_) != 0;
}

/// A takeover needs the writer's turn, so it gives way to one.
Outcome<> Requests::await_route(const Channel& channel, Revision revision) const {
  bool is_cut_off = true;
  for (const Instant end = Clock::now() + kTimeToRoute; Clock::now() < end;
       std::this_thread::sleep_for(kLookForRouteEvery)) {
    const plant::Report report = deployment_.glance({.max_streams = 0});
    const auto own = std::ranges::find(report.channels, channel.name, &plant::ChannelReport::name);
    if (own == report.channels.end() || !own->trunk) return {};  // which the deployment will refuse
    if (own->trunk->routed >= revision) return {};
    is_cut_off = own->trunk->state == "cut off";
    if (is_cut_off && may_have_to_take_over(channel)) break;
  }
  return refuse(
      Refusal::Kind::kUnavailable,
      fmt::format("channel '{}' {}; see penctl cluster status", channel.name,
                  is_cut_off
                      ? "cannot be reached at its home"
                      : "has a home that is out of touch with etcd, and has not taken the filter"));
}

void Requests::note(const plant::Change& change) {
  // Removed subscriptions no longer say whose they were, and a derivation concerns its sources.
  const auto changes_needs = [&](const Channel& each) {
    return each.derived || each.cluster.value().homes.size() > 1;
  };
  if (!change.remove_subscriptions.empty() || !change.remove_channels.empty() ||
      !change.add_channels.empty() || std::ranges::any_of(change.revise_channels, changes_needs)) {
    narrowed_.clear();
  }
  for (const std::string& name : change.remove_channels) pages_.erase(name);
}

void Requests::narrow(Instant now) {
  const AccordPtr accord = mirror_.latest();
  const Inventory& inventory = deployment_.inventory();
  for (const auto& [name, channel] : inventory.channels()) {
    if (narrowed_.contains(name) || !accord || !accord->channels.contains(name)) continue;
    Page* page = page_of(channel, *accord);
    if (page == nullptr) continue;
    const bool is_stored = has_stored_subscriptions(name, inventory);
    const bool is_urgent = page->written && page->written->has_subscriptions && !is_stored;
    if (!is_urgent && now < page->narrowed_at + kNarrowEvery) continue;
    page->narrowed_at = now;
    page->cover.reset(has_own_feed(channel) ? std::set<Want>{} : wants_here(channel, inventory));
    if (!write(channel, *page, is_stored, *accord)) return;
    narrowed_.insert(name);
  }
}

std::optional<plant::Interests> news_for(const Channel& channel, const plant::TrunkReport& trunk,
                                         const Accord& accord) {
  const std::string prefix = keys::interests(channel.name);
  const std::vector<const Etcd::Record*> requests = accord.under(prefix);
  plant::Interests news{channel.name, accord.record(keys::spec(channel.name)).created,
                        trunk.interests};
  for (const Etcd::Record* each : requests) news.revision = std::max(news.revision, each->modified);
  if (news.revision <= trunk.interests) return std::nullopt;
  if (channel.cluster.value().routing == plant::Routing::kFlood) return news;
  for (const Etcd::Record* each : requests) {
    const Member* member = accord.topology.find(each->key.substr(prefix.size()));
    if (member == nullptr || each->modified <= trunk.interests) continue;
    const Request everything{{Want{}}};  // for one that a newer release has written
    news.changed.push_back(
        {member->seat, plant::deserialize<Request>(each->value).value_or(everything).wants});
  }
  return news;
}

}  // namespace penstock::ctl::cluster
