#pragma once

#include <cstdint>

#include "schemas/idl/syntax/cursor.h"
#include "schemas/idl/syntax/scopes.h"
#include "schemas/idl/tree.h"

/// Constant expressions, with C's operators. Integers are exact, and stay within 64 bits.
namespace penstock::idl {

/// Takes an expression whose value must be one of `type`.
Result<Constant> read_constant(Cursor& cursor, const Scopes& scopes, const Type& type);

struct Bounds {
  std::string_view what;  ///< starts the error, as in "a bound is"
  std::int64_t least = 0;
  std::int64_t most = 0;
  bool is_in_angles = false;  ///< so that `>` ends the expression
};

Result<std::int64_t> read_integer(Cursor& cursor, const Scopes& scopes, Bounds bounds);

/// Takes all that follows an `#if`. Any name counts as 0.
Result<bool> read_condition(Cursor cursor);

}  // namespace penstock::idl
