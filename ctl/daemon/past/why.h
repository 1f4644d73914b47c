#pragma once

#include "ctl/daemon/access/caller.h"
#include "ctl/daemon/past/journals.h"
#include "plant/coding/json.h"

namespace penstock::ctl {

/// Whether one of a channel's events went to a subscription, and why or why not. The receipts say
/// whether, and the filter of that moment says why. `place` is `[SESSION:]N`.
Outcome<plant::Json> explain_delivery(const std::string& subscription, const std::string& place,
                                      const Caller& caller, const Deployment& deployment,
                                      const Journals& journals);

}  // namespace penstock::ctl
