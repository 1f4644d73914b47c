#pragma once

#include <bitset>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ctl/daemon/cluster/agreement/accord.h"
#include "ctl/daemon/state/deployment.h"

namespace penstock::ctl::cluster {

/// Keeps a copy of an appliance's stored subscriptions in etcd, for a machine that replaces it.
/// They lie in a few hundred keys, by a hash of their names, since etcd takes few keys in one
/// change.
class Vault {
 public:
  Vault(Etcd& etcd, const std::string& appliance)
      : etcd_{etcd}, prefix_{keys::subscriptions(appliance)} {
    dirty_.set();
  }

  Result<std::vector<plant::Subscription>> load();

  /// For any thread.
  void note(const plant::Change& change);
  /// Writes some of what has changed. For one thread.
  void store(const Deployment& deployment);

 private:
  static constexpr std::size_t kShelves = 256;
  using Shelves = std::bitset<kShelves>;

  static std::size_t shelf_of(std::string_view subscription);
  Shelves take_dirty();

  Etcd& etcd_;
  const std::string prefix_;
  std::mutex mutex_;
  Shelves dirty_;
  bool is_surveyed_ = false;
  std::map<std::string, std::size_t> stored_;  ///< a hash of each key's value
};

}  // namespace penstock::ctl::cluster
