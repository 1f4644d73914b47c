#include "ctl/daemon/state/lease_terms.h"

#include "ctl/daemon/inventory/leases.h"

namespace penstock::ctl {

bool LeaseTerms::renew(const std::string& name, Instant now) {
  const std::scoped_lock lock{mutex_};
  const auto end = ends_.find(name);
  if (end == ends_.end() || !deployment_.view().inventory.subscriptions().contains(name))
    return false;
  end->second = now + kLeaseTerm;
  return true;
}

bool LeaseTerms::grant(const plant::Subscription& lease, Instant now) {
  const std::scoped_lock lock{mutex_};
  const Deployment::View view = deployment_.view();
  const auto held = view.inventory.subscriptions().find(lease.name);
  if (held == view.inventory.subscriptions().end() || held->second != lease) return false;
  ends_[lease.name] = now + kLeaseTerm;
  return true;
}

std::vector<std::string> LeaseTerms::lapsed(Instant now) {
  const std::scoped_lock lock{mutex_};
  const auto& subscriptions = deployment_.inventory().subscriptions();
  std::erase_if(ends_, [&](const auto& end) { return !subscriptions.contains(end.first); });
  std::vector<std::string> names;
  for (const auto& [name, end] : ends_) {
    if (end <= now) names.push_back(name);
  }
  return names;
}

}  // namespace penstock::ctl
