#pragma once

#include "matcher/rule.h"

namespace penstock::matcher {

/// Whether every event that `narrow` passes is sure to pass `wide`. Each of its terms must lie
/// within one of the other's, so it may say no where the answer is yes, and never the reverse.
bool covers(const Rule& wide, const Rule& narrow);

}  // namespace penstock::matcher
