#pragma once

#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// Whether the types that the root uses are all that `Format` promises. Labels must be sorted.
/// The error names the field.
Result<> validate(const Description& description);

}  // namespace penstock::ndr
