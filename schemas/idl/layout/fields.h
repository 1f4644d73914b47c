#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schemas/idl/tree.h"

namespace penstock::idl {

/// What the discriminator of a union is called where the union is a struct of its own.
inline constexpr std::string_view kDiscriminatorName = "_d";

/// A member as a format has it, and the way to it among the members as they were written.
struct Field {
  std::string name;
  const Type* type = nullptr;
  const Member* choice = nullptr;  ///< the union member that was flattened to give it, if one was
  const Member* branch = nullptr;  ///< null for what is in no branch
  const Member* member = nullptr;  ///< null for a discriminator, or a branch that is no struct
  std::optional<ndr::Branch> guard;
};

/// The fields of a struct, bitset or union that has been placed.
///
/// A union in a struct gives a discriminator with the member's name, and then its branches, those
/// that are structs member by member. If a name would clash, the union stays one field.
Result<std::vector<Field>> fields_of(const Type& record);

}  // namespace penstock::idl
