#pragma once

#include "ctl/daemon/rules/site.h"
#include "ctl/daemon/state/deployment.h"
#include "plant/json.h"
#include "schemas/catalog.h"

/// What the API shows of each thing.
namespace penstock::ctl {

using plant::Json;

Json show_status(const Health& health, const Deployment::View& view, const Site& site);

Json summarise_schema(const schemas::Schema& schema);
Json show_schema(const schemas::BuiltIn& built_in);

Json show_channel(const plant::Channel& channel, const Deployment::View& view, const Site& site);
Json show_subscription(const plant::Subscription& subscription, const Faults& faults,
                       const Site& site);

Json show_streams(const plant::Report& report);
Json show_stats(const plant::Report& report);

}  // namespace penstock::ctl
