#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ctl/daemon/state/deployment.h"

namespace penstock::ctl {

/// When each lease runs out. Any thread may renew one, and waits for no change.
class LeaseTerms {
 public:
  explicit LeaseTerms(const Deployment& deployment) : deployment_{deployment} {}

  // Each returns false unless the deployment has that lease.
  bool renew(const std::string& name, Instant now);
  /// Begins its term if need be. The lease must stand just so.
  bool grant(const plant::Subscription& lease, Instant now);

  /// For the deployment's writer.
  std::vector<std::string> lapsed(Instant now);

 private:
  const Deployment& deployment_;
  std::mutex mutex_;
  std::map<std::string, Instant> ends_;
};

}  // namespace penstock::ctl
