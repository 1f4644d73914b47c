#include "ctl/daemon/cluster/routing/succession.h"

#include <algorithm>

namespace penstock::ctl::cluster {
namespace {

/// After etcd has been out of reach, the home needs a moment to take its lease again.
constexpr Duration kGraceForHome = std::chrono::milliseconds{300};
/// For each appliance with a better right, which may be unable to use it.
constexpr Duration kTurnToClaim = std::chrono::seconds{2};
constexpr Duration kTimeToHearStandbys = std::chrono::seconds{2};

bool names(const std::vector<std::string>& list, const std::string& name) {
  return std::ranges::count(list, name) != 0;
}

}  // namespace

struct Succession::Situation {
  const plant::Channel& channel;
  const Member& self;
  Standing standing;
  const Accord& accord;
  const Claim* claim = accord.claim_on(channel.name);
  const std::vector<std::string>& homes = channel.cluster.value().homes;

  /// Each home of a feed has its own copy, so any can take over, though only with a new session.
  [[nodiscard]] bool is_in_step(const std::string& name) const {
    return !channel.takes_publishers() || claim == nullptr || names(claim->in_step, name);
  }

  /// The homes that are up, by their right to take over.
  [[nodiscard]] std::vector<std::string> heirs() const {
    std::vector<std::string> up;
    std::ranges::copy_if(homes, std::back_inserter(up), [&](const std::string& name) {
      return accord.is_live(name) && accord.topology.find(name) != nullptr;
    });
    std::ranges::stable_sort(up, {}, [&](const std::string& name) {
      const bool has_resigned = claim != nullptr && claim->home == name;
      return std::tuple{!is_in_step(name), has_resigned, accord.topology.find(name)->is_drained};
    });
    return up;
  }

  [[nodiscard]] Claim new_claim(bool continues) const {
    Claim next{.home = self.name,
               .term = std::max(standing.least_term, claim != nullptr ? claim->term + 1 : 0),
               .incarnation = standing.incarnation,
               .is_sole = homes == std::vector{self.name},
               .continues = continues && claim != nullptr && channel.takes_publishers(),
               .favourite = homes.front()};
    if (!next.continues) return next;
    std::ranges::copy_if(
        claim->in_step, std::back_inserter(next.in_step),
        [&](const std::string& name) { return name != self.name && accord.is_live(name); });
    return next;
  }
};

std::optional<Claim> Succession::step(const plant::Channel& channel, const Member& self,
                                      Standing standing, const Accord& accord, Instant now) {
  const Situation situation{channel, self, standing, accord};
  const Revision revision = accord.record(keys::claim(channel.name)).modified;
  if (std::exchange(proposed_at_, revision) != revision) proposed_.clear();
  const Claim* claim = situation.claim;
  const bool can_lead = channel.takes_publishers() || names(situation.homes, self.name);
  heard_.clear();
  if (claim == nullptr || claim->home != self.name || claim->is_resigned || !can_lead) {
    leading_since_ = kNever;
    return contend(situation, now);
  }
  vacant_since_ = kNever;
  std::optional<Claim> next = keep(situation, *claim, now);
  if (next) proposed_.insert(next->in_step.begin(), next->in_step.end());
  return next;
}

std::optional<Claim> Succession::keep(const Situation& situation, const Claim& claim, Instant now) {
  const auto& [incarnation, trunk, least_term] = situation.standing;
  const std::vector<std::string> heirs = situation.heirs();
  const std::string& self = situation.self.name;
  const std::string& favourite = situation.homes.front();
  const bool has_heir =
      !heirs.empty() && heirs.front() != self && situation.is_in_step(heirs.front());
  const bool has_willing_heir =
      has_heir && !situation.accord.topology.find(heirs.front())->is_drained;
  const std::uint64_t term = claim.lead().term_in(incarnation);
  const bool should_hand_over =
      situation.self.is_drained || !names(situation.homes, self) ||
      (favourite != claim.favourite && has_heir && heirs.front() == favourite);
  Claim next = claim;
  next.is_resigned = (term == 0 && has_heir && situation.channel.takes_publishers()) ||
                     (should_hand_over && has_willing_heir);
  if (next.is_resigned) return next;
  if (term == 0) return situation.new_claim(false);
  if (claim.is_sole != (situation.homes == std::vector{self})) return situation.new_claim(true);
  if (favourite == self) next.favourite = self;

  const bool leads = trunk.state == "leading" && trunk.term == term;
  leading_since_ = leads ? std::min(leading_since_, now) : kNever;
  for (const Seat seat : leads ? trunk.standbys : std::vector<Seat>{}) {
    const std::string name = situation.accord.topology.name_of(seat);
    if (names(situation.homes, name) && situation.accord.is_live(name)) heard_.insert(name);
  }
  if (leads) next.in_step = in_step(situation, claim, now);
  return next != claim || !proposed_.empty() ? std::optional{next} : std::nullopt;
}

std::vector<std::string> Succession::in_step(const Situation& situation, const Claim& claim,
                                             Instant now) const {
  std::set<std::string> all;
  for (const std::string& name : claim.in_step) {
    const bool may_yet_speak =
        now < leading_since_ + kTimeToHearStandbys && situation.accord.is_live(name);
    if (heard_.contains(name) || may_yet_speak) all.insert(name);
  }
  for (const Seat seat : situation.standing.trunk.in_step) {
    if (const std::string name = situation.accord.topology.name_of(seat); heard_.contains(name))
      all.insert(name);
  }
  return {all.begin(), all.end()};
}

std::optional<Claim> Succession::contend(const Situation& situation, Instant now) {
  const Claim* claim = situation.claim;
  const bool is_open =
      claim == nullptr || claim->is_resigned ||
      (!situation.channel.takes_publishers() && !names(situation.homes, claim->home));
  const bool is_vacant = is_open || !situation.accord.is_live(claim->home);
  vacant_since_ = is_vacant ? std::min(vacant_since_, now) : kNever;
  const std::vector<std::string> heirs = situation.heirs();
  const auto own = std::ranges::find(heirs, situation.self.name);
  if (!is_vacant || own == heirs.end()) return std::nullopt;

  // A standby that has restarted since it was in step has nothing to go on with.
  const bool lacks_list = claim != nullptr && situation.channel.takes_publishers() &&
                          situation.standing.trunk.term == 0;
  const auto turns = own - heirs.begin() + (lacks_list && heirs.size() > 1 ? heirs.end() - own : 0);
  const Duration wait = turns * kTurnToClaim + (is_open ? Duration{} : kGraceForHome);
  if (now < vacant_since_ + wait) return std::nullopt;
  return situation.new_claim(situation.is_in_step(situation.self.name) ||
                             (claim != nullptr && claim->home == situation.self.name));
}

std::vector<Seat> Succession::awaited(const plant::Channel& channel, const Accord& accord) const {
  const Claim* claim = accord.claim_on(channel.name);
  std::vector<Seat> seats;
  for (const Member& each : accord.topology.members) {
    if (heard_.contains(each.name) || proposed_.contains(each.name) ||
        (claim != nullptr && names(claim->in_step, each.name))) {
      seats.push_back(each.seat);
    }
  }
  return seats;
}

}  // namespace penstock::ctl::cluster
