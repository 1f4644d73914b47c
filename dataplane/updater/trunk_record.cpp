#include "dataplane/updater/trunk_record.h"

#include <algorithm>
#include <set>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {
namespace {

/// A strand that waits for the others must soon hear that they have nothing for it.
constexpr Duration kProgressOfRendezvous = std::chrono::microseconds{200};
constexpr Duration kUsualProgress = std::chrono::milliseconds{20};

}  // namespace

TrunkRecord::TrunkRecord(const schemas::Schema& schema, Site& site)
    : port_{site.network->port(0)},
      selection_{schema,
                 {.targets = Sieve::kTargets,
                  .keys = 1,
                  .orders = site.config.dataplane.max_followed_orders}} {
  for (Seat seat = 1; seat <= plant::kMaxAppliances; ++seat) {
    selection_.open(Sieve::target_of(seat, false), false);
  }
}

Result<std::unique_ptr<TrunkRecord>> TrunkRecord::open(const plant::Channel& spec,
                                                       const schemas::Schema& schema, Site& site,
                                                       unsigned worker, Fanout& fanout,
                                                       Trunk::Door* door) {
  const plant::Route& route = spec.route.value();
  const std::size_t strands = spec.cluster.value().strands();
  const config::Dataplane& settings = site.config.dataplane;
  std::unique_ptr<TrunkRecord> record{new TrunkRecord{schema, site}};
  const nic::Capabilities port = record->port_.capabilities();
  const std::size_t datagram = std::min(port.max_payload, wire::native::kMaxDatagram);
  if (datagram < wire::cluster::kMinDatagram) {
    return fail("a cluster's links need datagrams of {} bytes, and the first port's mtu allows {}",
                wire::cluster::kMinDatagram, datagram);
  }
  auto listener = record->port_.listen({.port = route.listen.port}, worker);
  if (!listener) return fail("its links to other appliances: {}", listener.error().message);
  record->listener_ = std::move(*listener);

  const Trunk::Settings trunk{
      .post = {record->port_.queue(worker), site.network->pools(worker), datagram, route.key},
      .reader = {.self = route.self,
                 .salt = hash_of({route.self, spec.incarnation}),
                 .delivers = !route.is_home || door != nullptr,
                 .max_event = std::max<std::size_t>(settings.history * 2 / 5, UINT16_MAX)},
      .strands = strands,
      .strand = {
          .uplink = {.self = route.self,
                     .first_serial = static_cast<std::uint64_t>(
                         std::chrono::system_clock::now().time_since_epoch() / Duration{1}),
                     .window = static_cast<std::uint16_t>(
                         wire::native::window_for(datagram, port.socket_buffer) / strands)},
          .log_budget = settings.link_log,
          .pace = {settings.max_delay, strands > 1 ? kProgressOfRendezvous : kUsualProgress}}};
  record->trunk_ = std::make_unique<Trunk>(trunk, fanout, site.workers[worker]->outbox(),
                                           record->selection_, door);
  return record;
}

void TrunkRecord::take(const plant::Interests& interests) {
  if (interests.revision <= revision_) return;
  if (interests.since > revision_) return;  // meant for a data plane that has since restarted
  bool has_refused = false;
  for (const auto& [seat, wants] : interests.changed) {
    if (seat > plant::kMaxAppliances) continue;
    // The selection can take no more patterns in this change, so the rest get everything too.
    has_refused = has_refused || !replace(seat, wants);
    if (has_refused && !replace(seat, std::array{plant::Want{}})) return;
  }
  revision_ = interests.revision;
}

bool TrunkRecord::replace(Seat seat, std::span<const plant::Want> wants) {
  Tickets& held = interests_[seat];
  const std::set<plant::Want> wanted{wants.begin(), wants.end()};
  const bool follows =
      std::ranges::any_of(wants, [](const auto& each) { return !each.follow.empty(); });
  std::vector<const plant::Want*> coming;
  std::vector<matcher::Selection::Request> requests;
  for (const plant::Want& each : wanted) {
    if (held.contains(each)) continue;
    coming.push_back(&each);
    requests.push_back({each.filter,
                        {each.follow, each.include_status},
                        Sieve::target_of(seat, !each.follow.empty())});
  }
  const auto tickets = selection_.add(requests);
  if (!tickets) return false;
  for (std::size_t i = 0; i < coming.size(); ++i) held[*coming[i]] = (*tickets)[i];
  std::erase_if(held, [&](const auto& each) {
    if (!wanted.contains(each.first)) selection_.remove(each.second);
    return !wanted.contains(each.first);
  });
  if (follows != followers_.has(seat)) selection_.open(Sieve::target_of(seat, true), follows);
  follows ? followers_.add(seat) : followers_.remove(seat);
  return true;
}

void TrunkRecord::make_plan(const plant::Channel& spec) {
  matcher::Selection::Patches patches = selection_.commit();
  auto plan = std::make_unique<TrunkPlan>();
  plan->route = spec.route.value();
  plan->route.strands.resize(spec.cluster.value().strands());
  plan->term = plan->route.lead ? plan->route.lead->term_in(spec.incarnation) : 0;
  plan->is_reliable = spec.cluster.value().mode == plant::Mode::kReliable;
  plan->interests = revision_;
  plan->followers = followers_;
  plan->reader_patch = std::move(patches.reader);
  plan->index_patch = std::move(patches.shards.front());
  for (const auto [seat, address] : plan->route.peers) {
    std::unique_ptr<nic::Route>& way = ways_[address];
    // One that the port cannot reach is like one that is down.
    if (!way) way = port_.route_from(*listener_, address).value_or(nullptr);
    plan->ways.at(seat % Seats::kCount) = way.get();
  }
  earlier_plan_ = std::exchange(plan_, std::move(plan));
}

void TrunkRecord::retire_plan() {
  earlier_plan_.reset();
  plan_->reader_patch = {};
  plan_->index_patch = {};
  revision_in_force_.set(plan_->interests);
}

void TrunkRecord::assign_to(WorkerPlan& plan) const {
  plan.trunks.push_back({trunk_.get(), plan_.get()});
  plan.inlets.push_back(
      {.address = WorkerPlan::Inlet::address_of(0, listener_->address()), .trunk = trunk_.get()});
}

void TrunkRecord::report(plant::ChannelReport& report) const {
  trunk_->report(report);
  report.trunk.value().interests = revision_in_force_.value();
}

}  // namespace penstock::dataplane
