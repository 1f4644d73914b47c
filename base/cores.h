#pragma once

#include <pthread.h>

#include <vector>

#include "base/result.h"

namespace penstock {

/// Those that the calling thread may run on.
std::vector<unsigned> allowed_cores();

/// Confines a thread, and what it starts from now on. An empty list changes nothing.
Result<> run_on(const std::vector<unsigned>& cores, pthread_t thread = pthread_self());

}  // namespace penstock
