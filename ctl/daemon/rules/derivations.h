#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"

/// What a derived channel may be. Each function fills in what follows from the rest, and gives
/// warnings about what is allowed but seldom meant.
namespace penstock::ctl {

/// The channel's schema is empty unless it is that of its code's output. `framing` is the one that
/// was asked for, if any.
Result<std::vector<std::string>> settle_new_derivation(plant::Channel& channel,
                                                       std::optional<plant::Framing> framing,
                                                       const Inventory& inventory,
                                                       const Site& site);

/// The channel has just the parameters that are being set. The rest keep the values that they have.
Result<std::vector<std::string>> settle_revision(plant::Channel& channel,
                                                 const Inventory& inventory, const Site& site);

/// Those that derive from the channel, directly or through others.
std::vector<std::string> descendants_of(const std::string& channel, const Inventory& inventory);

}  // namespace penstock::ctl
