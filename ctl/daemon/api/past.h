#pragma once

#include <span>

#include "ctl/daemon/api/route.h"

namespace penstock::ctl {

/// The routes that read journals: their own, queues' and `why`.
std::span<const Route> past_routes();

}  // namespace penstock::ctl
