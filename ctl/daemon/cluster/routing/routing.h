#pragma once

#include <string>
#include <vector>

#include "ctl/daemon/cluster/agreement/accord.h"

/// Each appliance works out its own routes from the accord. No two need to have the same revision
/// of it: every packet of a link says for whom it is complete, so a stale route can only delay.
namespace penstock::ctl::cluster {

/// The others that are up and not drained, by the links between.
std::vector<const Member*> nearest_to(const Member& member, const Accord& accord);

/// `awaited` counts only if the member leads the channel.
plant::Route route_for(const plant::Channel& channel, const Member& member, const Accord& accord,
                       std::vector<Seat> awaited = {});

}  // namespace penstock::ctl::cluster
