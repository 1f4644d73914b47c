// The half of a cluster that the deployment's writer calls: changes, to etcd and from it.

#include <algorithm>

#include "base/size.h"
#include "ctl/daemon/cluster/cluster.h"
#include "ctl/daemon/cluster/shared_plant.h"
#include "ctl/daemon/cluster/spread_rules.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/log.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

auto not_now(std::string_view reason) {
  return refuse(Refusal::Kind::kUnavailable, reason.ends_with("reached it")
                                                 ? std::string{reason}
                                                 : fmt::format("{}; nothing was changed", reason));
}

/// Those that put back what the accord has. A removed channel cannot be had again.
std::vector<Etcd::Write> inverse_of(const std::vector<Etcd::Write>& writes, const Accord& accord) {
  std::vector<Etcd::Write> inverse;
  for (const Etcd::Write& each : writes) {
    const Etcd::Record& before = accord.record(each.key);
    if (before.created != 0) {
      inverse.push_back({each.key, before.value});
    } else if (each.value && each.key.starts_with(keys::kChannels)) {
      inverse.push_back({each.key.substr(0, each.key.rfind('/') + 1)});
    } else if (each.value) {
      inverse.push_back({each.key});
    } else {
      inverse.push_back({each.key + "spec", accord.record(each.key + "spec").value});
    }
  }
  return inverse;
}

}  // namespace

AccordPtr Cluster::usable_accord() const {
  const AccordPtr accord = mirror_.latest();
  if (!accord || !accord->fault.empty() || accord->revision < written_) return nullptr;
  const Member* self = accord->topology.find(name_);
  const Papers& papers = settings_.applicant.papers;
  return self != nullptr && self->machine == papers.machine && accord->charter.id == papers.cluster
             ? accord
             : nullptr;
}

Outcome<AccordPtr> Cluster::accord_to_change() const {
  if (const std::string why = fault(); !why.empty())
    return not_now("out of touch with the cluster: " + why);
  mirror_.await(written_);
  if (AccordPtr accord = usable_accord()) return accord;
  return not_now("etcd has not sent the cluster's latest changes");
}

void Cluster::note_written(Revision revision) {
  for (Revision known = written_;
       known < revision && !written_.compare_exchange_weak(known, revision);) {
  }
  mirror_.await(revision);
}

Outcome<> Cluster::publish(std::vector<Etcd::Write> writes, Revision plant_revision) {
  writes.push_back({keys::kPlant, name_});
  std::size_t bytes = 0;
  for (const Etcd::Write& each : writes) bytes += each.value.value_or("").size();
  if (writes.size() > Etcd::kMaxWrites || bytes > Etcd::kMaxBytes) {
    return fail(
        "etcd takes a change of at most {} channels and schema files, and of {}; make it in steps",
        Etcd::kMaxWrites - 2, format_size(Etcd::kMaxBytes));
  }
  const Result<std::optional<Revision>> revision =
      etcd_.transact({{keys::kPlant, plant_revision}}, writes);
  if (!revision) return not_now(revision.error().message);
  if (!*revision)
    return not_now("the cluster was changed at another appliance at the same moment, so try again");
  plant_written_ = **revision;
  note_written(**revision);
  return {};
}

Outcome<> Cluster::settle(plant::Change& change) {
  if (change.add_channels.empty() && change.revise_channels.empty()) return {};
  TRY_ASSIGN(const AccordPtr accord, accord_to_change());
  TRY(settle_spreads(change, deployment_.inventory(), *accord->topology.find(name_), *accord));
  return {};
}

Outcome<> Cluster::check_unused(const std::string& channel) {
  TRY(accord_to_change());
  const Result<Etcd::Listing> requests = etcd_.list(keys::interests(channel));
  if (!requests) return not_now(requests.error().message);
  for (const Etcd::Record& each : requests->records) {
    const std::string appliance = each.key.substr(keys::interests(channel).size());
    if (appliance == name_ ||
        !plant::deserialize<Request>(each.value).value_or(Request{}).has_subscriptions)
      continue;
    return fail(
        "channel '{}' has subscriptions at appliance '{}'; remove them first, or use channel rm "
        "--force",
        channel, appliance);
  }
  return {};
}

Outcome<> Cluster::share(const plant::Change& change, const Inventory* rolls) {
  undo_.clear();
  const Inventory& inventory = deployment_.inventory();
  const AccordPtr known = mirror_.latest();
  const Member* self = known ? known->topology.find(name_) : nullptr;
  const auto is_new = [&](const plant::Subscription& each) {
    return !inventory.subscriptions().contains(each.name);
  };
  if (self != nullptr && self->is_drained &&
      std::ranges::any_of(change.put_subscriptions, is_new)) {
    return not_now(
        fmt::format("appliance '{}' is drained, so it takes no new subscription", name_));
  }
  const bool is_only_leases = rolls == nullptr && change.add_channels.empty() &&
                              change.revise_channels.empty() && change.remove_channels.empty() &&
                              std::ranges::all_of(change.subscriptions(), is_lease);
  if (!is_only_leases) {
    TRY_ASSIGN(const AccordPtr accord, accord_to_change());
    TRY_ASSIGN(std::vector<Etcd::Write> writes, writes_for(change, rolls, *accord));
    std::vector<Etcd::Write> undo = inverse_of(writes, *accord);
    if (!writes.empty()) TRY(publish(std::move(writes), plant_in_force_));
    undo_ = std::move(undo);
  }
  const Outcome<> widened = requests_.widen_for(change, fault());
  if (widened) return {};
  conclude(change, false);
  return not_now(widened.error().message);
}

void Cluster::conclude(const plant::Change& change, bool is_made) {
  if (!is_made && !undo_.empty()) {
    if (const Outcome<> undone = publish(undo_, plant_written_); !undone) {
      log::warning("a change that was refused here stays in the cluster: " +
                   undone.error().message);
    }
  }
  undo_.clear();
  requests_.note(change);
  vault_.note(change);
  if (!change.remove_subscriptions.empty() && fault().empty()) requests_.narrow(Clock::now());
}

bool Cluster::catch_up() {
  const AccordPtr accord = usable_accord();
  const Inventory& inventory = deployment_.inventory();
  const auto awaited = [&](const plant::Channel& channel) {
    const std::scoped_lock lock{mutex_};
    return successions_[channel.name].awaited(channel, *accord);
  };
  const auto adopt = [&]() -> Result<> {
    const bool has_new_rolls = !rolls_ || plant_in_force_ != accord->plant_revision();
    if (has_new_rolls) {
      TRY_ASSIGN(rolls_, rolls_of(*accord));
    }
    const Inventory& rolls = rolls_.value();
    for (bool has_more = true; has_more;) {
      plant::Change change =
          plan_adoption(*accord, *accord->topology.find(name_), inventory, rolls, awaited);
      has_more = !change.remove_channels.empty();
      const bool takes_rolls =
          has_new_rolls && !has_more &&
          (rolls.roster() != inventory.roster() || rolls.idl_files() != inventory.idl_files());
      if (change == plant::Change{} && !takes_rolls) break;
      // A route that has it match must find the filters there, and code its input on the way.
      if (!supply_interests(change.revise_channels, deployment_.glance({.max_streams = 0}),
                            *accord)) {
        return fail("the data plane has not taken the other appliances' filters");
      }
      if (deployment_.view().health.state == Health::State::kRunning)
        std::ignore = requests_.widen_for(change, fault());
      TRY(deployment_.adopt(change, takes_rolls ? &rolls : nullptr));
      conclude(change, true);
      settings_.on_adoption(change);
    }
    return {};
  };
  {
    const std::scoped_lock lock{mutex_};
    if (!accord || (accord == adopted_ && !has_new_awaited_)) return false;
    has_new_awaited_ = false;
    routed_ = 0;
  }
  const plant::Roster before = inventory.roster();
  const Result<> adopted = adopt();
  adopted_ = adopted ? accord : nullptr;
  if (adopted) plant_in_force_ = accord->plant_revision();
  const std::scoped_lock lock{mutex_};
  if (adopted) routed_ = accord->revision;
  adoption_fault_ = adopted ? "" : adopted.error().message;
  return inventory.roster() != before;
}

Outcome<> Cluster::edit_topology(const EditTopology& edit) {
  TRY_ASSIGN(const AccordPtr accord, accord_to_change());
  Topology topology = accord->topology;
  TRY_ASSIGN(std::vector<Etcd::Write> writes, edit(topology, *accord));
  writes.push_back({keys::kTopology, plant::serialize(topology)});
  return publish(std::move(writes), accord->plant_revision());
}

void Cluster::await_others() const {
  constexpr Duration kTimeToFollow = std::chrono::seconds{2};
  const auto have_followed = [wanted = plant_written_.load()](const Accord& accord) {
    return std::ranges::all_of(accord.live,
                               [&](const auto& each) { return each.second >= wanted; });
  };
  if (fault().empty()) mirror_.await(have_followed, kTimeToFollow);
}

}  // namespace penstock::ctl::cluster
