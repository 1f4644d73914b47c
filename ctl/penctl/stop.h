#pragma once

#include "base/clock.h"

/// Lets a command that runs for long finish in good order when it is interrupted.
namespace penstock::penctl {

/// From now on SIGINT, SIGTERM and, unless it is ignored, SIGHUP only request a stop. A second
/// signal of the same kind is fatal, in case the command is blocked. Also ignores SIGPIPE.
void stop_on_signals();

bool stop_requested();

/// Returns false, and early, if a stop is requested.
bool sleep_until(Instant end);

}  // namespace penstock::penctl
