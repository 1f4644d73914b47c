#pragma once

#include "jit/ir.h"

namespace penstock::ndr {

/// What a generated conversion returns.
enum class Outcome : jit::Word { kDone, kBadEvent, kArenaFull };

}  // namespace penstock::ndr
