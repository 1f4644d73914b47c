#pragma once

#include "schemas/idl/idl.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

/// Lays a struct out, and gathers what its annotations say.
Result<Declaration> declare(const Tree& tree, const Type& event);

}  // namespace penstock::idl
