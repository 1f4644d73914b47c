#pragma once

#include <functional>
#include <optional>

#include "ctl/daemon/inventory/inventory.h"

namespace penstock::ctl {

/// Gives a change of subscriptions its place, in full, if it is to have one. Without, it is refused
/// where a twin could not make it at the same event, or is held to cancelling bookings. `look` is
/// called if the feeds' state matters.
Result<> place(plant::Change& change, std::optional<plant::Place> at, const Inventory& inventory,
               const std::function<plant::Report()>& look);

}  // namespace penstock::ctl
