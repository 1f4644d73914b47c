#pragma once

#include <string>

#include "schemas/idl/gen/names.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

/// The tables of <penstock/describe.h> for an enum, struct, bitset or union, to stand outside all
/// namespaces. C calls the last of them `NAME_type`, and C++ finds it with `penstock::type_of`.
Result<std::string> tables_of(const Type& type, Names& names);

}  // namespace penstock::idl
