#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "ctl/daemon/inventory/inventory.h"

/// A schema that is built in, or that a channel has, never changes. So the data plane, which is
/// given a channel's IDL once, always agrees with the rules. These functions change nothing.
namespace penstock::ctl {

struct SchemaPlan {
  KnownSchemas schemas;  ///< to be stored: those that are new, or have changed and are free to
  std::vector<std::string> warnings;
};

Result<SchemaPlan> plan_schema_addition(const KnownSchemas& file, const Inventory& inventory);

Result<> check_schema_removal(const KnownSchema& schema, const Inventory& inventory);

}  // namespace penstock::ctl
