#include "ctl/daemon/cluster/membership/enrolment.h"

#include <algorithm>

#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/log.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

constexpr unsigned kMostTriesToEnrol = 2 * plant::kMaxAppliances;
constexpr Duration kRetryLeaseEvery = std::chrono::milliseconds{200};

std::string random_words(int count) {
  std::string words;
  for (int i = 0; i < count; ++i) words += fmt::format("{:016x}", random_pass());
  return words;
}

Result<Topology> with_member(const Accord& accord, const Applicant& applicant) {
  const Papers& papers = applicant.papers;
  const bool is_new = papers.cluster.empty();
  if (!is_new && accord.charter.id != papers.cluster) {
    return fail("etcd has {} under its prefix than the one that this appliance has joined",
                accord.charter.id.empty() ? "no cluster, rather" : "another cluster");
  }
  Topology topology = accord.topology;
  std::vector<Member>& members = topology.members;
  auto own = std::ranges::find(members, papers.name, &Member::name);
  if (!is_new && (own == members.end() || own->machine != papers.machine)) {
    return fail(
        "appliance '{}' has been removed from the cluster, or replaced; to join it again, delete "
        "cluster.json from the state folder and restart",
        papers.name);
  }
  if (own != members.end() && own->machine != papers.machine && accord.is_live(papers.name)) {
    return fail(
        "the cluster has an appliance '{}' that is up; give this one its own name under [cluster]",
        papers.name);
  }
  for (const Member& other : members) {
    const auto apart =
        static_cast<std::size_t>(std::abs(other.address.port - applicant.address.port));
    if (other.name == papers.name || other.address.address != applicant.address.address ||
        apart >= plant::kMaxChannels) {
      continue;
    }
    return fail(
        "appliance '{}' has its links at {} and the {} ports after; give this one another "
        "address, or another link_port under [cluster]",
        other.name, to_string(other.address), plant::kMaxChannels - 1);
  }
  if (own == members.end()) {
    if (members.size() == plant::kMaxAppliances) {
      return fail("the cluster is at the limit of {} appliances", plant::kMaxAppliances);
    }
    Seat seat = 1;
    for (own = members.begin(); own != members.end() && own->seat == seat; ++own) ++seat;
    own = members.insert(own, {papers.name, seat});
  }
  own->address = applicant.address;
  own->machine = papers.machine;
  return topology;
}

}  // namespace

Result<AccordPtr> enrol(Etcd& etcd, const Applicant& applicant) {
  for (unsigned tries = 0; tries < kMostTriesToEnrol; ++tries) {
    TRY_ASSIGN(AccordPtr accord, read_accord(etcd));
    if (!accord->fault.empty()) return fail("{}", accord->fault);
    TRY_ASSIGN(const Topology topology, with_member(*accord, applicant));
    const std::string text = plant::serialize(topology);
    if (text == accord->record(keys::kTopology).value) return accord;
    std::vector<Etcd::Write> writes{{keys::kTopology, text}, {keys::kPlant, applicant.papers.name}};
    if (accord->charter.id.empty()) {
      writes.push_back({keys::kCharter,
                        plant::serialize(Charter{.id = random_words(1), .key = random_words(4)})});
    }
    TRY(etcd.transact({{keys::kPlant, accord->plant_revision()}}, writes));
  }
  return fail("the cluster keeps changing; try again");
}

Enrolment::Enrolment(Etcd& etcd, Applicant applicant, Duration term)
    : etcd_{etcd},
      applicant_{std::move(applicant)},
      term_{term},
      thread_{std::bind_front(&Enrolment::keep, this)} {}

Enrolment::~Enrolment() {
  thread_ = {};
  if (lease_ != 0 && fault_.empty()) etcd_.revoke_lease(lease_);
}

std::string Enrolment::fault() const {
  const std::scoped_lock lock{mutex_};
  return fault_;
}

LeaseId Enrolment::lease() const {
  const std::scoped_lock lock{mutex_};
  return lease_;
}

void Enrolment::await_first_try() const {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, std::chrono::seconds{1}, [&] { return has_tried_; });
}

void Enrolment::keep(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const Result<> renewed = renew();
    std::unique_lock lock{mutex_};
    if (!renewed && (fault_.empty() || !has_tried_)) {
      log::warning("out of touch with the cluster, so changes are refused: " +
                   renewed.error().message);
    }
    if (renewed && !fault_.empty())
      log::info(fmt::format("in the cluster, as '{}'", applicant_.papers.name));
    fault_ = renewed ? "" : renewed.error().message;
    has_tried_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, stop, renewed ? term_ / 5 : kRetryLeaseEvery, [] { return false; });
  }
}

Result<> Enrolment::renew() {
  if (const LeaseId held = lease(); held != 0) {
    TRY_ASSIGN(const bool is_alive, etcd_.renew_lease(held));
    if (is_alive) return {};
    log::warning("its lease in etcd has expired, so it joins the cluster again");
    const std::scoped_lock lock{mutex_};
    lease_ = 0;
  }
  TRY_ASSIGN(const AccordPtr accord, enrol(etcd_, applicant_));
  TRY_ASSIGN(const LeaseId fresh, etcd_.grant_lease());
  TRY_ASSIGN(const std::optional<Revision> written,
             etcd_.transact({{keys::kTopology, accord->record(keys::kTopology).modified}},
                            {{keys::kLive + applicant_.papers.name, "0", fresh}}));
  if (!written) return fail("the cluster's topology has just changed");
  const std::scoped_lock lock{mutex_};
  lease_ = fresh;
  return {};
}

}  // namespace penstock::ctl::cluster
