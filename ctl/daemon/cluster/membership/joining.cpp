#include "ctl/daemon/cluster/membership/joining.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/cluster/membership/vault.h"
#include "ctl/daemon/cluster/shared_plant.h"
#include "ctl/daemon/cluster/spread_rules.h"
#include "ctl/daemon/log.h"
#include "ctl/daemon/rules/rules.h"
#include "ctl/daemon/rules/sameness.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMostTriesToJoin = 100;

Result<> store_papers(const fs::path& path, const Papers& papers) {
  return replace_through(path.string() + ".new", path, bytes_of(plant::serialize(papers) + '\n'));
}

/// Makes them for a folder that has none.
Result<Papers> papers_in(const fs::path& path, std::string name) {
  constexpr std::size_t kMaxPapers = 4096;
  Papers papers{.machine = fmt::format("{:016x}", random_pass())};
  if (std::error_code ignored; fs::exists(path, ignored)) {
    const Result<Papers> read =
        read_start_of(path, kMaxPapers).and_then(plant::deserialize<Papers>);
    if (!read)
      return fail("{} is damaged, or from a newer Penstock: {}", path.string(),
                  read.error().message);
    if (read->version > kLayoutVersion) return fail("{} is from a newer Penstock", path.string());
    papers = *read;
  }
  if (!papers.cluster.empty()) {
    if (name.empty() || name == papers.name) return papers;
    return fail("this state folder has joined its cluster as '{}', so it cannot be '{}'",
                papers.name, name);
  }
  std::array<char, 256> host{};
  if (name.empty() && gethostname(host.data(), host.size() - 1) == 0) name = host.data();
  if (const Result<> named = check_name("appliance", name); !named) {
    return fail("{}; set name under [cluster]", named.error().message);
  }
  papers.name = std::move(name);
  return papers;
}

Result<Ipv4> address_of(const config::Port& port) {
  if (!port.address.is_any()) return port.address;
  for (const KernelAddress& each : kernel_addresses()) {
    if (each.interface == port.interface) return each.address;
  }
  return fail("port '{}' has no address for other appliances to reach", port.name);
}

/// The cluster's, with the inventory's own added.
Result<Inventory> merge_rolls(const Inventory& inventory, const Accord& accord) {
  TRY_ASSIGN(Inventory rolls, rolls_of(accord));
  for (const auto& [name, own] : inventory.schemas()) {
    const auto known = rolls.schemas().find(name);
    if (known == rolls.schemas().end()) {
      rolls.put_schemas({own});
    } else if (const Result<> same = check_same(known->second->declaration, own->declaration);
               !same) {
      return fail("its schema '{}' differs from the cluster's: {}", name, same.error().message);
    }
  }
  plant::Roster roster = rolls.roster();
  for (const plant::User& own : inventory.roster().users) {
    const plant::User* known = roster.user(own.name);
    if (known != nullptr && *known != own)
      return fail("its user '{}' differs from the cluster's", own.name);
    if (known == nullptr)
      roster.users.insert(std::ranges::lower_bound(roster.users, own.name, {}, &plant::User::name),
                          own);
  }
  for (const plant::UserToken& own : inventory.roster().tokens) {
    const auto known = std::ranges::find(roster.tokens, own.id, &plant::UserToken::id);
    if (known != roster.tokens.end() && *known != own)
      return fail("its token '{}' differs from the cluster's", own.id);
    if (known == roster.tokens.end()) roster.tokens.push_back(own);
  }
  if (roster.users.size() > plant::kMaxUsers)
    return fail("the limit is {} users", plant::kMaxUsers);
  rolls.set_roster(std::move(roster));
  return rolls;
}

/// Each has this appliance for its home, unless it has been in a cluster before.
Result<plant::Change> own_channels(const Inventory& inventory, const Member& self,
                                   const Accord& accord) {
  plant::Change change;
  for (const plant::Channel* own : inventory.sources_first()) {
    if (const auto known = accord.channels.find(own->name); known != accord.channels.end()) {
      const plant::Spread& spread = known->second.cluster.value();
      // An earlier try to join may have got this far.
      const bool is_its_own =
          own->cluster ? own->cluster->id == spread.id
                       : spread.added_at == self.name && known->second.schema == own->schema;
      if (is_its_own) continue;
      return fail("the cluster has a channel '{}' already; remove one of the two", own->name);
    }
    plant::Channel& channel = change.add_channels.emplace_back(*own);
    if (!channel.cluster) channel.cluster = plant::Spread{.homes = {self.name}};
    if (const Result<> settled = settle_spreads(change, inventory, self, accord); !settled) {
      return fail("channel '{}': {}", own->name, settled.error().message);
    }
  }
  return change;
}

/// As after etcd was lost. What such a one has and the cluster lacks was removed while it was down.
bool is_returning(const Inventory& inventory, const Member& self, const Accord& accord) {
  const bool is_founder = self.seat == 1;
  return !is_founder && std::ranges::any_of(inventory.channels(), [&](const auto& own) {
    const auto known = accord.channels.find(own.first);
    return own.second.cluster && known != accord.channels.end() &&
           known->second.cluster.value().id == own.second.cluster->id;
  });
}

/// Returns an accord that has all of the inventory.
Result<AccordPtr> contribute(Etcd& etcd, const Applicant& applicant, const Inventory& inventory) {
  for (unsigned tries = 0; tries < kMostTriesToJoin; ++tries) {
    TRY_ASSIGN(AccordPtr accord, enrol(etcd, applicant));
    TRY_ASSIGN(const Inventory rolls, merge_rolls(inventory, *accord));
    TRY_ASSIGN(const plant::Change channels,
               own_channels(inventory, *accord->topology.find(applicant.papers.name), *accord));
    // The schemas first, so that the accord is whole after each step.
    TRY_ASSIGN(std::vector<Etcd::Write> writes, writes_for({}, &rolls, *accord));
    TRY_ASSIGN(const std::vector<Etcd::Write> rest, writes_for(channels, nullptr, *accord));
    writes.insert(writes.end(), rest.begin(), rest.end());
    if (writes.empty()) return accord;
    std::vector<Etcd::Write> step{{keys::kPlant, applicant.papers.name}};
    for (std::size_t bytes = 0; const Etcd::Write& each : writes) {
      bytes += each.value.value_or("").size();
      if (bytes > Etcd::kMaxBytes || step.size() == Etcd::kMaxWrites) break;
      step.push_back(each);
    }
    TRY(etcd.transact({{keys::kPlant, accord->plant_revision()}}, step));
  }
  return fail("the cluster keeps changing; try again");
}

Result<> inherit(Etcd& etcd, const Member& self, const Accord& accord, Deployment& deployment) {
  TRY_ASSIGN(const Inventory rolls, rolls_of(accord));
  const Inventory& inventory = deployment.inventory();
  plant::Change change = plan_adoption(accord, self, inventory, rolls,
                                       [](const plant::Channel&) { return std::vector<Seat>{}; });
  if (inventory.subscriptions().empty()) {
    TRY_ASSIGN(change.put_subscriptions, Vault(etcd, self.name).load());
    std::erase_if(change.put_subscriptions,
                  [&](const auto& each) { return !accord.channels.contains(each.channel); });
  }
  log::info(
      fmt::format("joined the cluster as '{}', with {} channels, and {} subscriptions from before",
                  self.name, accord.channels.size(), change.put_subscriptions.size()));
  return deployment.adopt(change, &rolls);
}

}  // namespace

Result<> check_alone(const plant::StateFolder& folder, const Inventory& inventory) {
  const Result<Papers> papers = papers_in(folder.cluster_papers(), "");
  const bool has_routes = std::ranges::any_of(
      inventory.channels(), [](const auto& each) { return each.second.route.has_value(); });
  if (!has_routes && (!papers || papers->cluster.empty())) return {};
  return fail(
      "{} belongs to a cluster; start it with --cluster, or give a lone appliance another "
      "--state-dir",
      folder.root().string());
}

Result<Applicant> join(Etcd& etcd, const config::Config& config, const plant::StateFolder& folder,
                       Deployment& deployment) {
  Applicant applicant{.address = {.port = config.cluster.link_port}};
  TRY_ASSIGN(applicant.papers, papers_in(folder.cluster_papers(), config.cluster.name));
  TRY_ASSIGN(applicant.address.address, address_of(config.ports.front()));
  if (!applicant.papers.cluster.empty()) return applicant;

  const auto first_time = [&]() -> Result<> {
    TRY(store_papers(folder.cluster_papers(), applicant.papers));
    // What would refuse it is looked for first, so that it leaves no trace in the cluster.
    TRY_ASSIGN(const AccordPtr before, read_accord(etcd));
    if (!before->fault.empty()) return fail("{}", before->fault);
    Accord trial = *before;
    if (trial.topology.find(applicant.papers.name) == nullptr) {
      trial.topology.members.push_back({applicant.papers.name, plant::kMaxAppliances});
    }
    const Member& self = *trial.topology.find(applicant.papers.name);
    const Inventory nothing;
    const Inventory& brought =
        is_returning(deployment.inventory(), self, trial) ? nothing : deployment.inventory();
    TRY(merge_rolls(brought, trial));
    TRY(own_channels(brought, self, trial));

    TRY_ASSIGN(const AccordPtr accord, contribute(etcd, applicant, brought));
    TRY(inherit(etcd, *accord->topology.find(applicant.papers.name), *accord, deployment));
    applicant.papers.cluster = accord->charter.id;
    return store_papers(folder.cluster_papers(), applicant.papers);
  };
  if (const Result<> joined = first_time(); !joined)
    return fail("cannot join the cluster: {}", joined.error().message);
  return applicant;
}

}  // namespace penstock::ctl::cluster
