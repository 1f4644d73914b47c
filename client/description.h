#pragma once

#include <penstock/describe.h>

#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::client {

/// The format of a struct as a program has described it. Pointers must be null or sound, and all
/// else in the tables is checked. The error names the field.
Result<ndr::FormatPtr> format_of(const penstock_type& type);

}  // namespace penstock::client
