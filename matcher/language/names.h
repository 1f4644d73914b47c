#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/schema.h"

/// What a name in a filter may mean besides a field, and what its writer may have meant.
namespace penstock::matcher {

/// An enumerator, or a constant of the schema's IDL file.
struct Constant {
  std::string name;  ///< with all its scopes
  std::string spelling;
  const ndr::Type* enumeration = nullptr;
};

/// All that `name` can stand for. It may leave out outer scopes, and an enumerator's enum. The
/// enumerators of `expected`, which may be null, hide the rest.
std::vector<Constant> constants_named(const schemas::Schema& schema, std::string_view name,
                                      const ndr::Type* expected);

// Each of these starts with a semicolon, to follow an error.
std::string advice_on_name(const schemas::Schema& schema, std::string_view name);
std::string advice_on_member(const schemas::Schema& schema, schemas::FieldId parent,
                             std::string_view name);
std::string advice_on_enumerator(const ndr::Type& enumeration, std::string_view name);

}  // namespace penstock::matcher
