#pragma once

#include "base/bytes.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// Whether an event can be read without leaving it: every member that is there lies inside it,
/// strings end, bounds hold, and what pointers lead to comes in the order of a depth-first walk,
/// without overlap. A flat struct with branches may end after its last member that is there.
/// Takes time in proportion to the event's size at worst. Never allocates.
[[nodiscard]] bool check(const Format& format, Bytes event);

}  // namespace penstock::ndr
