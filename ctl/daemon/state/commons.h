#pragma once

#include <string>

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/refusal.h"

namespace penstock::ctl {

/// The part of the plant that an appliance has in common with others. Only the deployment's writer
/// calls it.
class Commons {
 public:
  /// Puts in force what the others have changed. Returns true if that includes the users.
  virtual bool catch_up() = 0;

  /// Checks a change's channels, and fills in their places in the cluster.
  virtual Outcome<> settle(plant::Change& change) = 0;
  /// Refuses if any other appliance has subscriptions to it.
  virtual Outcome<> check_unused(const std::string& channel) = 0;

  /// Before a change is made here: has the others agree, and send what it needs.
  /// `rolls` has the schemas and the roster, if those change.
  virtual Outcome<> share(const plant::Change& change, const Inventory* rolls) = 0;
  /// After that, and whether it was made or not.
  virtual void conclude(const plant::Change& change, bool is_made) = 0;

 protected:
  ~Commons() = default;
};

}  // namespace penstock::ctl
