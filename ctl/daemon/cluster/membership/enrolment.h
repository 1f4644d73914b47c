#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "ctl/daemon/cluster/agreement/mirror.h"

namespace penstock::ctl::cluster {

/// Who an appliance says that it is. Its seat is for the cluster to give.
struct Applicant {
  Papers papers;  ///< with no cluster, the first time
  Endpoint address;
};

/// Founds the cluster if there is none, and has the topology list the appliance as it is now.
/// Returns an accord in which it does.
Result<AccordPtr> enrol(Etcd& etcd, const Applicant& applicant);

/// Keeps an appliance among the live ones, by a lease that a thread of its own renews. If that has
/// expired, it enrols again.
class Enrolment {
 public:
  Enrolment(Etcd& etcd, Applicant applicant, Duration term);
  ~Enrolment();

  /// Why it is out of touch with the cluster; empty while it is not.
  [[nodiscard]] std::string fault() const;
  /// 0 while it has none.
  [[nodiscard]] LeaseId lease() const;
  /// Waits for the first try to end.
  void await_first_try() const;

 private:
  void keep(const std::stop_token& stop);
  Result<> renew();

  Etcd& etcd_;
  const Applicant applicant_;
  const Duration term_;
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::string fault_ = "it has yet to reach etcd";
  bool has_tried_ = false;
  LeaseId lease_ = 0;
  std::jthread thread_;
};

}  // namespace penstock::ctl::cluster
