#pragma once

#include "schemas/idl/tree.h"
#include "schemas/ndr/format.h"

namespace penstock::idl {

/// The format of the events of a struct that has been defined.
Result<ndr::FormatPtr> lay_out(const Type& event);

}  // namespace penstock::idl
