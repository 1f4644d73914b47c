#pragma once

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/state/faults.h"
#include "ctl/daemon/state/timetable.h"
#include "plant/link/client.h"

/// Brings a data plane in step with the inventory, as far as it will go. An error means that it
/// stopped answering, so that what it runs is unknown.
namespace penstock::ctl {

/// How long a data plane may take over a request. The work can grow with the plant.
Duration answer_time(const Inventory& inventory, std::span<const plant::Subscription> coming = {});

/// `running` is the data plane's latest report. What it already runs goes on undisturbed.
Result<Faults> restore(const plant::Client& dataplane, const Inventory& inventory,
                       const Timetable& timetable, const plant::Report& running);

/// Offers the data plane each of the `missing` parts, and returns those that it refuses. If it
/// takes a channel but not all of its streams, that channel's booked changes are made at once.
Result<Faults> start_missing(const plant::Client& dataplane, const Inventory& inventory,
                             const Timetable& timetable, Faults missing);

}  // namespace penstock::ctl
