#include "matcher/rules/recipients.h"

#include <algorithm>
#include <tuple>

namespace penstock::matcher {

Recipients::~Recipients() {
  for (std::size_t rule = 0; rule < is_wanted_.size(); ++rule) {
    const std::uintptr_t who = cells_[rule].who;
    if (is_wanted_[rule] && !is_one(who)) delete reinterpret_cast<const Crowd*>(who);
  }
}

Recipients::Turnover Recipients::commit(Patch& patch) {
  std::vector<Staged> staged = std::exchange(staged_, {});
  std::ranges::sort(staged, {}, [](const Staged& each) {
    return std::tuple{each.rule, each.share.target};
  });
  if (!staged.empty() && staged.back().rule >= is_wanted_.size())
    is_wanted_.resize(staged.back().rule + 1);
  Turnover turnover;
  Crowd crowd;
  for (auto first = staged.begin(); first != staged.end();) {
    const RuleId rule = first->rule;
    const auto last =
        std::find_if(first, staged.end(), [&](const Staged& each) { return each.rule != rule; });
    merge({std::exchange(first, last), last}, crowd);
    assign(rule, crowd, turnover, patch);
  }
  return turnover;
}

/// What one rule has once the changes to it are made.
void Recipients::merge(std::span<const Staged> changes, Crowd& into) const {
  into.clear();
  if (const RuleId rule = changes.front().rule; is_wanted_[rule]) {
    const std::uintptr_t who = cells_[rule].who;
    into = is_one(who) ? Crowd{{static_cast<TargetId>(who / 2), 1}}
                       : *reinterpret_cast<const Crowd*>(who);
  }
  const auto before = std::ssize(into);
  for (const Staged& change : changes) into.push_back(change.share);
  std::ranges::inplace_merge(into, into.begin() + before, {}, &Share::target);
  for (std::size_t i = 1; i < into.size(); ++i) {
    if (into[i].target == into[i - 1].target) into[i].uses += std::exchange(into[i - 1].uses, 0);
  }
  std::erase_if(into, [](Share share) { return share.uses == 0; });
}

void Recipients::assign(RuleId rule, const Crowd& crowd, Turnover& turnover, Patch& patch) {
  std::uintptr_t& who = cells_[rule].who;
  const bool was_wanted = is_wanted_[rule];
  is_wanted_[rule] = !crowd.empty();
  if (was_wanted && !is_one(who))
    patch.retire(std::unique_ptr<const Crowd>{reinterpret_cast<const Crowd*>(who)});
  if (crowd.empty())
    return (was_wanted ? turnover.unwanted : turnover.never_wanted).push_back(rule);

  const bool is_alone = crowd.size() == 1 && crowd.front().uses == 1;
  const std::uintptr_t next = is_alone ? 2 * std::uintptr_t{crowd.front().target} + 1
                                       : reinterpret_cast<std::uintptr_t>(new Crowd{crowd});
  if (was_wanted) return patch.write(who, next);
  who = next;  // no row leads the worker here yet
  turnover.wanted.push_back(rule);
}

}  // namespace penstock::matcher
