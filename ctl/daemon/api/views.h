#pragma once

#include "ctl/daemon/inventory/site.h"
#include "ctl/daemon/state/deployment.h"
#include "plant/coding/json.h"

/// What the API shows of each thing but schemas.
namespace penstock::ctl {

using plant::Json;

Json show_status(const Health& health, const Deployment::View& view, const Site& site);

Json show_spread(const plant::Spread& spread);
Json show_channel(const plant::Channel& channel, const Deployment::View& view, const Site& site);

/// `running` is null if the data plane has said nothing of it.
Json show_subscription(const plant::Subscription& subscription,
                       const plant::SubscriptionReport* running, const Faults& faults,
                       const Site& site);

Json show_streams(const plant::Report& report);
Json show_stats(const plant::Report& report);

}  // namespace penstock::ctl
