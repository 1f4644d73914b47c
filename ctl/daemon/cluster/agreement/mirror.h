#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "ctl/daemon/cluster/agreement/accord.h"

namespace penstock::ctl::cluster {

using AccordPtr = std::shared_ptr<const Accord>;

/// Reads all that the cluster agrees on, as it is now.
Result<AccordPtr> read_accord(Etcd& etcd);

/// Keeps a copy of the accord up with etcd, on a thread of its own. A broken watch goes on from
/// where it was, and one whose past has been compacted starts from a new listing.
class Mirror {
 public:
  explicit Mirror(Etcd& etcd) : etcd_{etcd}, thread_{std::bind_front(&Mirror::follow, this)} {}

  /// Null until etcd has first answered.
  [[nodiscard]] AccordPtr latest() const;
  /// The first that satisfies it, or null if none does in time.
  AccordPtr await(const std::function<bool(const Accord&)>& is_wanted, Duration patience) const;
  AccordPtr await(Revision revision) const;

 private:
  void follow(const std::stop_token& stop);
  void take(std::vector<Etcd::Record> changes);
  void publish(AccordPtr accord);

  Etcd& etcd_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  AccordPtr accord_;
  std::jthread thread_;
};

}  // namespace penstock::ctl::cluster
