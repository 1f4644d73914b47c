#pragma once

#include <string_view>

#include "base/result.h"
#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"

/// A channel that heard its own output would send it round for ever. Ports are not told apart
/// here, since two of them may share a network.
namespace penstock::ctl {

/// Whether what is sent to `destination` might reach a channel that listens at `line`.
bool hears(Endpoint line, Endpoint destination, const Site& site);

/// Refuses a new stream that would lead back to its own channel, directly or through others.
/// Its cost follows the number of channels, not of subscriptions.
Result<> check_no_loop(const plant::Channel& source, Endpoint destination,
                       const Inventory& inventory, const Site& site);

/// Refuses a source that the derived channel itself leads to.
Result<> check_no_cycle(const plant::Channel& derived, const plant::Channel& source,
                        const Inventory& inventory, const Site& site);

}  // namespace penstock::ctl
