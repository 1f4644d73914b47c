#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"

namespace penstock::ctl {

/// Many new subscriptions, to be added all or none.
struct Import {
  std::vector<plant::Subscription> subscriptions;
  std::vector<std::size_t> lines;      ///< where the request has each
  std::vector<plant::Rewind> rewinds;  ///< in the same order
};

/// Checks each as if those before it had been added, and gives groups to those that want one. The
/// error names the first line at fault. Filters are compiled in parallel.
Result<> prepare_import(Import& import, const Inventory& inventory, const Site& site);

/// The data plane knows the subscription that it refuses by its name, and the user by its line.
void name_line(std::string& refusal, std::span<const plant::Subscription> all,
               std::span<const std::size_t> lines);

}  // namespace penstock::ctl
