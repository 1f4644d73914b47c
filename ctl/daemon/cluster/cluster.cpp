#include "ctl/daemon/cluster/cluster.h"

#include <algorithm>

#include "ctl/daemon/log.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

constexpr Duration kStepEvery = std::chrono::milliseconds{100};
constexpr Duration kTimeToSettle = std::chrono::seconds{1};
constexpr Duration kTimeToAnswer = std::chrono::seconds{1};

const plant::TrunkReport* trunk_in(const plant::Report& report, const std::string& channel) {
  const auto found = std::ranges::find(report.channels, channel, &plant::ChannelReport::name);
  return found != report.channels.end() && found->trunk ? &*found->trunk : nullptr;
}

bool may_match(const plant::Channel& channel) {
  const plant::Route& route = channel.route.value();
  return route.is_home || route.lead ||
         std::ranges::any_of(route.strands, &plant::StrandRoute::matches);
}

bool has_settled(const plant::Channel& channel, const plant::Report& report, const Accord& accord) {
  const plant::TrunkReport* trunk = trunk_in(report, channel.name);
  const Claim* claim = accord.claim_on(channel.name);
  return trunk != nullptr && claim != nullptr && trunk->state != "cut off" &&
         (!channel.takes_publishers() ||
          claim->in_step.size() + 1 == channel.cluster.value().homes.size());
}

/// Those that are as the accord has them.
std::vector<plant::Channel> channels_in_force(const Deployment& deployment, const Accord& accord) {
  std::vector<plant::Channel> channels;
  for (const Deployment::View view = deployment.view();
       const auto& [name, each] : view.inventory.channels()) {
    const auto shared = accord.channels.find(name);
    if (shared == accord.channels.end() || shared->second.cluster != each.cluster || !each.route)
      continue;
    channels.push_back(each);
  }
  return channels;
}

}  // namespace

Cluster::Cluster(Etcd& etcd, Settings settings, Deployment& deployment, Controller& controller)
    : etcd_{etcd},
      name_{settings.applicant.papers.name},
      settings_{std::move(settings)},
      deployment_{deployment},
      controller_{controller} {
  enrolment_.await_first_try();
  deployment_.set_commons(this);
  thread_ = std::jthread{std::bind_front(&Cluster::run, this)};
}

Cluster::~Cluster() {
  thread_ = {};
  deployment_.set_commons(nullptr);
}

std::string Cluster::fault() const {
  if (std::string why = enrolment_.fault(); !why.empty()) return why;
  if (const AccordPtr accord = mirror_.latest(); accord && !accord->fault.empty())
    return accord->fault;
  const std::scoped_lock lock{mutex_};
  return adoption_fault_;
}

void Cluster::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const AccordPtr seen = mirror_.latest();
    step(Clock::now());
    mirror_.await([&](const Accord& accord) { return &accord != seen.get(); }, kStepEvery);
  }
}

void Cluster::step(Instant now) {
  const plant::Report report = deployment_.glance({.max_streams = 0});
  const bool is_in_touch = enrolment_.fault().empty();
  timeline_.look(mirror_.latest(), report, enrolment_.fault());
  const AccordPtr accord = usable_accord();
  if (!accord) return;
  // Without the writer's turn, which may be waiting for another appliance to do just this.
  supply_interests(channels_in_force(deployment_, *accord), report, *accord);
  std::map<std::string, Claim> claims = plan_claims(report, *accord, now);
  controller_.follow_commons([&] {
    if (is_in_touch) requests_.narrow(now);
  });
  if (!is_in_touch) return;
  if (!is_routed_by(*accord)) claims.clear();
  for (const auto& [channel, claim] : claims) write_claim(channel, claim, *accord);
  say_in_force(report, *accord, now);
  if (const Revision call = accord->record(keys::kRollCall).modified; call != answered_) {
    const Etcd::Write answer{keys::kReports + name_, plant::serialize(own_answer(call)),
                             enrolment_.lease()};
    answered_ = call;
    std::ignore = etcd_.transact({}, {answer});  // or it counts as silent, until the next call
  }
  vault_.store(deployment_);
}

/// Whichever thread has adopted it, since a queue of changes may keep the turn from this one.
bool Cluster::is_routed_by(const Accord& accord) const {
  const std::scoped_lock lock{mutex_};
  return !has_new_awaited_ && routed_ >= accord.revision;
}

bool Cluster::supply_interests(const std::vector<plant::Channel>& channels,
                               const plant::Report& report, const Accord& accord) {
  plant::Change change;
  for (const plant::Channel& channel : channels) {
    const plant::TrunkReport* trunk = trunk_in(report, channel.name);
    if (trunk == nullptr || !may_match(channel)) continue;
    if (auto news = news_for(channel, *trunk, accord)) change.interests.push_back(std::move(*news));
  }
  return change.interests.empty() || deployment_.supply(change);
}

std::map<std::string, Claim> Cluster::plan_claims(const plant::Report& report, const Accord& accord,
                                                  Instant now) {
  const std::vector<plant::Channel> channels = channels_in_force(deployment_, accord);
  const std::uint64_t unix_ms =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
  std::map<std::string, Claim> claims;
  const std::scoped_lock lock{mutex_};
  std::erase_if(successions_,
                [&](const auto& each) { return !accord.channels.contains(each.first); });
  for (const plant::Channel& channel : channels) {
    const plant::TrunkReport* trunk = trunk_in(report, channel.name);
    if (trunk == nullptr) continue;
    Succession& succession = successions_[channel.name];
    const std::vector<Seat> before = succession.awaited(channel, accord);
    const std::optional<Claim> claim = succession.step(
        channel, *accord.topology.find(name_), {channel.incarnation, *trunk, unix_ms}, accord, now);
    has_new_awaited_ = has_new_awaited_ || succession.awaited(channel, accord) != before;
    if (claim) claims[channel.name] = *claim;
  }
  return claims;
}

/// If another appliance has been quicker, the next accord shows that.
void Cluster::write_claim(const std::string& channel, const Claim& next, const Accord& accord) {
  const std::string claim = keys::claim(channel);
  const std::string spec = keys::spec(channel);
  const auto revision =
      etcd_.transact({{claim, accord.record(claim).modified}, {spec, accord.record(spec).modified}},
                     {{claim, plant::serialize(next)}});
  if (revision && *revision) note_written(**revision);
}

/// A new channel gets a moment to be fed and to have its standbys, so that it is ready for use when
/// the command that added it returns.
void Cluster::say_in_force(const plant::Report& report, const Accord& accord, Instant now) {
  const auto own = accord.live.find(name_);
  const Revision in_force = plant_in_force_;
  const bool is_news = own != accord.live.end() && own->second < in_force;
  unsaid_since_ = is_news ? std::min(unsaid_since_, now) : kNever;
  if (!is_news) return;
  for (const auto& [name, channel] : accord.channels) {
    const bool is_new = accord.record(keys::spec(name)).created > own->second;
    if (is_new && now < unsaid_since_ + kTimeToSettle && !has_settled(channel, report, accord))
      return;
  }
  if (const LeaseId lease = enrolment_.lease(); lease != 0) {
    std::ignore = etcd_.transact(
        {}, {{keys::kLive + name_, std::to_string(in_force), lease}});  // tried again
  }
}

Answer Cluster::own_answer(Revision call) const {
  Answer answer{.call = call, .incidents = timeline_.own()};
  for (plant::ChannelReport& each : deployment_.glance({.max_streams = 0}).channels) {
    if (each.trunk)
      answer.channels.push_back(
          {each.name, std::move(*each.trunk), value_of(each.counters, "lost")});
  }
  const Deployment::View view = deployment_.view();
  answer.subscriptions = view.inventory.subscriptions().size();
  answer.faults = view.faults.sentences();
  constexpr std::size_t kMostFaults = 16;
  answer.faults.resize(std::min(answer.faults.size(), kMostFaults));
  if (view.health.state != Health::State::kRunning) answer.faults.push_back(view.health.reason);
  return answer;
}

/// Appliances write their counters only when they are asked, so that a quiet cluster leaves etcd
/// alone.
Cluster::Answers Cluster::call_roll() {
  const auto called =
      enrolment_.fault().empty() ? etcd_.transact({}, {{keys::kRollCall, name_}}) : std::nullopt;
  const Revision call = called.value_or(std::nullopt).value_or(0);
  Answers answers;
  const auto have_all_answered = [&](const Accord& accord) {
    bool is_complete = accord.revision >= call;
    for (const auto& [name, in_force] : accord.live) {
      if (name == name_ || answers.contains(name)) continue;
      const Etcd::Record& record = accord.record(keys::kReports + name);
      const Result<Answer> answer =
          plant::deserialize<Answer>(record.modified > call ? record.value : "");
      if (answer && answer->call >= call) answers.emplace(name, *answer);
      is_complete = is_complete && answers.contains(name);
    }
    return is_complete;
  };
  if (call != 0) mirror_.await(have_all_answered, kTimeToAnswer);
  answers[name_] = own_answer(call);
  return answers;
}

}  // namespace penstock::ctl::cluster
