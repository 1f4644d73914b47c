#pragma once

#include <string>

#include "schemas/idl/gen/names.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

/// The declaration of a type, typedef or constant, to stand inside its namespace.
Result<std::string> declaration_of(const Definition& definition, Names& names);

/// How wide a member of `owner` is as a bit-field, or 0 if it is not one. `@bytes` makes one where
/// it can, so that the struct holds no value that the schema cannot.
unsigned generated_bits(const Type& owner, const Member& member);

}  // namespace penstock::idl
