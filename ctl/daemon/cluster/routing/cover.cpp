#include "ctl/daemon/cluster/routing/cover.h"

#include <algorithm>

#include "matcher/covering.h"

namespace penstock::ctl::cluster {

using plant::Want;

void Cover::add(const Want& want) {
  if (wants_everything() || chosen_.contains(want) || covered_.contains(want)) return;
  Result<matcher::Rule> rule =
      matcher::compile(*schema_, want.filter, {want.follow, want.include_status});
  // One that looks back needs the events that it does not pass, too.
  const bool is_plain =
      rule && rule->filter.recalls.empty() && (want.follow.empty() || can_follow_);
  const bool has_room = chosen_.size() + covered_.size() < kMaxCandidates;
  if (!is_plain || !has_room || (want.filter.empty() && want.follow.empty()))
    return want_everything();
  for (const auto& [wide, its_rule] : chosen_) {
    if (wide.follow != want.follow || !matcher::covers(its_rule, *rule)) continue;
    covered_[want] = wide;
    return;
  }
  std::erase_if(chosen_, [&](const auto& each) {
    if (each.first.follow != want.follow || !matcher::covers(*rule, each.second)) return false;
    covered_[each.first] = want;
    bytes_ -= each.first.filter.size();
    return true;
  });
  chosen_[want] = std::move(*rule);
  bytes_ += want.filter.size();
  if (chosen_.size() > kMaxWants || bytes_ > kMaxBytes) want_everything();
}

void Cover::reset(const std::set<Want>& wants) {
  // While it got everything nobody followed its orders for it, so it cannot go back to that.
  const auto follows = [](const Want& each) { return !each.follow.empty(); };
  if (wants_everything() && std::ranges::any_of(wants, follows)) return;
  if (wants.size() > kMaxCandidates) return want_everything();
  std::erase_if(chosen_, [&](const auto& each) { return !wants.contains(each.first); });
  std::erase_if(covered_, [&](const auto& each) {
    return !wants.contains(each.first) || !chosen_.contains(each.second);
  });
  bytes_ = 0;
  for (const auto& [want, rule] : chosen_) bytes_ += want.filter.size();
  for (const Want& each : wants) add(each);
}

std::vector<Want> Cover::wants() const {
  std::vector<Want> all;
  all.reserve(chosen_.size());
  for (const auto& [want, rule] : chosen_) all.push_back(want);
  return all;
}

void Cover::want_everything() {
  chosen_.clear();
  covered_.clear();
  chosen_[{}];
}

}  // namespace penstock::ctl::cluster
