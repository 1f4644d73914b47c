#pragma once

#include <algorithm>
#include <map>

#include "matcher/language/digest.h"
#include "plant/plant.h"

namespace penstock::dataplane {

/// A channel's members, and the view that its next plan is to bring them.
class Membership {
 public:
  /// `leaving` has the digests of subscriptions' names, and `have_failed` says how they went.
  void change(std::span<const matcher::Digest> leaving,
              std::span<const plant::Subscription* const> coming, bool have_failed) {
    const std::vector<std::string> before = view_.members;
    for (const matcher::Digest& name : leaving) members_.erase(name);
    for (const plant::Subscription* each : coming) {
      if (!each->options.member.empty())
        members_[matcher::digest_of(bytes_of(each->name))] = each->options.member;
    }
    // The eldest comes first, so that all agree on a leader.
    plant::View next{.number = view_.number + 1};
    const auto is_member = [&](const std::string& name) {
      return std::ranges::any_of(members_, [&](const auto& each) { return each.second == name; });
    };
    for (const std::string& name : before) {
      (is_member(name) ? next.members : have_failed ? next.failed : next.left).push_back(name);
    }
    for (const auto& [subscription, name] : members_) {
      if (std::ranges::count(next.members, name) == 0)
        next.members.push_back(next.joined.emplace_back(name));
    }
    if (next.members == before) return;
    view_ = std::move(next);
    is_news_ = true;
  }

  [[nodiscard]] const plant::View& view() const { return view_; }
  /// Whether the view has changed since the last call.
  bool take_news() { return std::exchange(is_news_, false); }

 private:
  std::map<matcher::Digest, std::string> members_;
  plant::View view_;
  bool is_news_ = false;
};

}  // namespace penstock::dataplane
