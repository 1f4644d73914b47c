#pragma once

#include "ctl/daemon/cluster/membership/enrolment.h"
#include "ctl/daemon/state/deployment.h"
#include "plant/state_folder.h"

namespace penstock::ctl::cluster {

/// Refuses to run alone with what belongs to a cluster.
Result<> check_alone(const plant::StateFolder& folder, const Inventory& inventory);

/// Who the state folder is in its cluster. One that is in none yet joins, which needs etcd: the
/// cluster gets its schemas, channels and users, and it gets the cluster's, and the subscriptions
/// of any machine that has had its name. No data plane is in step yet.
Result<Applicant> join(Etcd& etcd, const config::Config& config, const plant::StateFolder& folder,
                       Deployment& deployment);

}  // namespace penstock::ctl::cluster
